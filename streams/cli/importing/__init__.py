"""`seealso import`."""
