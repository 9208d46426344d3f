"""Other tools' vector files, in and out."""
