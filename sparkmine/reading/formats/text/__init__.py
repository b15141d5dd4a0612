"""Delimited text: its head shows the dialect, and a kernel splits the rest."""
