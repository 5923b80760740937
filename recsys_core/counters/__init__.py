"""What is counted over all readers: popularity, co-occurrence, votes and rejected events."""
