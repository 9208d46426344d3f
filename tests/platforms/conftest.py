from tests.library.conftest import cli, folder, store, table, table_data

__all__ = ["cli", "folder", "store", "table", "table_data"]
