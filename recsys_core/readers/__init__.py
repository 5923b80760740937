"""What is kept on each reader, and how a change to it becomes changes to the counters."""
