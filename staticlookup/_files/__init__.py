"""Users' files: read as people and spreadsheets save them, and written whole or not at all."""
