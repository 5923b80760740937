"""The connection to Kafka, our topics, and the workers' group."""
