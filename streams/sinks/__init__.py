"""Writing the lists to Redis."""
