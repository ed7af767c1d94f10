import pytest

from traitwise_plugins.readers.tables.traits import TableReader


@pytest.fixture
def save(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return write


@pytest.fixture
def read(save):
    def table_of(text, **options):
        table = TableReader(**options).read(save(text))
        table.require(table.frame)
        return table

    return table_of
