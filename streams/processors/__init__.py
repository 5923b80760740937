"""Each processor owns its state, takes messages, and passes its outputs on."""
