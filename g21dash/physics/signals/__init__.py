"""Models of the 21-cm signal."""
