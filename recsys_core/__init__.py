"""The recommender itself, from events to stored lists. It knows nothing of Kafka, Redis or HTTP."""
