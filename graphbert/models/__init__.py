"""The model families. Importing one registers it with the Auto classes."""
