"""A real Kafka broker and a real Redis, on loopback, for the tests."""
