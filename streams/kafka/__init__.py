"""What the Kafka log and the dead-letter outlet share: the connection and the topics."""
