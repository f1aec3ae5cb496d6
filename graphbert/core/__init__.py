"""What every model family shares. Nothing here imports a family."""
