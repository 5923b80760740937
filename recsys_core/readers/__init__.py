"""What readers did: each one's history, and the counters that all histories add up to."""
