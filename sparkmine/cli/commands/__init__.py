"""A module for each command, which is its `command`."""
