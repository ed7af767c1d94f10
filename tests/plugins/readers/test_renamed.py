import attrs
import pytest

from traitwise import Context, Registry, Shapes, TableOptions, TraitTable, hookimpl
from traitwise.reading import read
from traitwise_plugins.readers.landmarks.sources import holds_shapes

TPS = "LM=3\n0 0\n1 0\n0 2\nID=a\n"
WIDE = "id,x1,y1,x2,y2,x3,y3\na,0,0,1,0,0,2.5\n"
FILES = {
    "table": "species,svl\nAus bus,1.5\n",
    "newick": "(A:1,B:1);",
    "trees": "#NEXUS\nbegin trees; tree t = (A:1,B:1); end;",
    "matrix": "#NEXUS\nbegin data; dimensions nchar=1; matrix\na 0\nb 1\n; end;",
    "maps": "(A:{0,1},B:{1,0.5:0,0.5});",
    "parts": "child,parent\neye,head\n",
    "tps": TPS,
    "wide": WIDE,
}


@pytest.fixture(scope="module")
def renamed():
    class Plugin:
        @hookimpl
        def traitwise_readers(self):
            readers = [entry.component for entry in Registry.installed().entries("reader")]
            return [attrs.evolve(reader, name=f"{reader.name}-copy") for reader in readers]

    registry = Registry()
    registry.add(Plugin())
    return registry


@pytest.mark.parametrize("name", [*FILES, "folder"])
def test_renamed_readers_read_alike(tmp_path, renamed, name):
    (tmp_path / "file").write_text(FILES.get(name, TPS))
    source = tmp_path if name == "folder" else tmp_path / "file"
    ours, theirs = (read(each, TableOptions(), source) for each in (Registry.installed(), renamed))
    assert (type(ours), ours.to_text()) == (type(theirs), theirs.to_text())


@pytest.mark.parametrize(
    ("text", "reader", "kind"),
    [(WIDE, [], Shapes), (WIDE, ["table-copy"], TraitTable), (TPS, ["table-copy"], Shapes)],
)
def test_naming_any_table_reader_makes_coordinates_traits(tmp_path, renamed, text, reader, kind):
    (tmp_path / "file").write_text(text)
    context = Context(TableOptions(reader=reader), renamed)
    assert holds_shapes(context, tmp_path / "file") == (kind is Shapes)
    context.read(kind, tmp_path / "file")
