"""The service around the core: logs, Faust agents, Redis, HTTP and the command line."""
