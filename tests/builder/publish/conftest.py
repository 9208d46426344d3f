from tests.library.exchange.conftest import cli, hub, table

__all__ = ["cli", "hub", "table"]
