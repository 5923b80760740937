"""What goes in and comes out: events, settings, queries and results. All input is normalised here."""
