"""Models of the pursuit system."""
