"""The pages of `staticlookup explore`. They ask tables and indexes only what any program may."""
