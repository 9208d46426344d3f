from tests.library.conftest import cli
from tests.library.sources.conftest import hub, table

__all__ = ["cli", "hub", "table"]
