"""The English table's inputs, and the languages that are released with it."""
