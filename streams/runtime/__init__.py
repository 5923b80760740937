"""What runs the processors: their streams, the local log, the commit, and the Faust agents."""
