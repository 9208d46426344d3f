"""Other languages for staticlookup's bundled table: a folder of data to each. `table.language("es")` opens one."""
