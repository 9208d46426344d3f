"""Tables from tables: with more words, or in less room."""
