"""The table format, described in docs/format.md: reading and writing a table, its manifest and its card."""
