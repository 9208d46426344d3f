"""From what a user names to an open table: a folder, a vector file, the Hub or the bundled table."""
