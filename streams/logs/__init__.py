"""Where events wait for intake: a log in the data folder, and Kafka."""
