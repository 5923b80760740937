"""Training, evaluating and exporting with TensorFlow. Only the trainer's own process imports this."""
