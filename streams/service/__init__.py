"""One interface for commands and routes, in this process or through a running server."""
