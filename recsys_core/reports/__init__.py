"""What editors ask: how far visits go, which lists are clicked, and what people search for."""
