"""Steps that train a table on its teacher's sentence vectors."""
