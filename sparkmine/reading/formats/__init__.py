"""File formats, each opened as a `Table`. `opening.py` lists them."""
