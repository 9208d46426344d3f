"""The table format, described in docs/format.md. Everything that reads or writes a table goes through here."""
