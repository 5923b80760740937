"""What is known of one item: its merged fields, and the features drawn from them."""
