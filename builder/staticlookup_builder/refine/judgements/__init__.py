"""Steps that fit a table to people's judgements."""
