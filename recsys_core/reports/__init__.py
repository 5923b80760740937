"""What editors ask: what is read, how far visits go, which lists are clicked, and what people search for."""
