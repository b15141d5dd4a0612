"""The one reader, for both engines: a format gives rows, and a layout makes baskets of them."""
