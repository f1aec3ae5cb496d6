"""The model families, a folder each. `families.py` registers them."""
