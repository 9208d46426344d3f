"""What stands behind the methods of `Vectors` and `Table`, as functions of stored parts."""
