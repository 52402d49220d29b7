"""Ways with constraints that work for any strategy."""
