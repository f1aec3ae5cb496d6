"""`evaluate` metrics that work offline."""
