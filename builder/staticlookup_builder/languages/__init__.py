"""Another language in the space of an English table."""
