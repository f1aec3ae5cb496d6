"""How TLNN is trained. The model itself is the `tlnn` package."""
