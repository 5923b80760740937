"""`seealso demo`, and the small catalogue written for it."""
