"""Distils static vectors from a transformer and a corpus. The `builder` command is its public interface."""
