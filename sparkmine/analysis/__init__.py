"""Putting a result to use: selecting, recommending, evaluating and comparing."""
