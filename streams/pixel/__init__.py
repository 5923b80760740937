"""The tracking pixel: from a browser's request to a feedback event, or to the reason why it is dropped."""
