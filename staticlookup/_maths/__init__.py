"""Functions from arrays to arrays. Nothing here knows of tables, files or words."""
