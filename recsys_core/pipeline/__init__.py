"""The stages that turn events into lists, and the state that they share."""
