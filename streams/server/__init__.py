"""`seealso serve`: the Faust agents and the HTTP API."""
