"""Running the model: from spans of text to mergeable statistics of their vectors."""
