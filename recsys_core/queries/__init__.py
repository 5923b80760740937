"""Reading the state: lists, explanations, and the check against a plain computation."""
