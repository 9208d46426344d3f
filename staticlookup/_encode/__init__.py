"""A text's vector is the direction of a sum of rows: sentence rows if the table has them, and else word rows."""
