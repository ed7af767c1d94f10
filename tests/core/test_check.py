import gzip
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings

from tests.support.mangling import mangled
from traitwise import InputError, SavedModel
from traitwise.checking import CheckOptions
from traitwise.study_file import StudyFile

TABLE = "species,svl,sex\nAnolis sagrei,50,F\nanolis_cristatelus,,M\nAnolis equestris_2,140,F\n"
TREE = "((anolis_sagrei:1,Anolis_cristatellus:1):1,Anolis_equestris:2);"
STUDY = 'study = "predict"\n[options]\ntable = "table.csv"\ntargets = ["svl"]\nseed = 3\n'


@pytest.fixture
def inputs(cli):
    for name, text in {"table.csv": TABLE, "tree.nex": TREE, "study.toml": STUDY}.items():
        Path(name).write_text(text)


pytestmark = pytest.mark.usefixtures("inputs")


def test_a_table_against_a_tree(cli):
    status, out, _ = cli("check", "table.csv", "--tree", "tree.nex")
    assert status == 0
    for expected in [
        "3 rows, 3 columns, 3 species",
        "Numbers: svl (1 missing)",
        "Categories: sex",
        "1 of the file's 3 species",
        "anolis_cristatelus (nearest: Anolis_cristatellus)",
        "Anolis equestris_2 (nearest: Anolis_equestris)",
        "In the tree but not in the file (2)",
    ]:
        assert expected in out


def test_synonyms_mend_the_names(cli):
    Path("names.csv").write_text("Anolis cristatelus,Anolis cristatellus\n")
    out = cli("check", "table.csv", "--tree", "tree.nex", "--synonyms", "names.csv")[1]
    assert "2 of the file's 3 species" in out


def test_other_kinds_of_input(cli):
    SavedModel("predict", {}, {"training": pd.DataFrame({"a": [1.0]})}, [1]).write("model")
    Path("shapes.tps").write_text("LM=3\n0 0\n1 0\n0 1\nID=anolis_sagrei\n")
    Path("states.csv").write_text("taxon,a,b\nAus,0,1\nBus,1,0&1\nCus,0,0\n")
    assert "2 characters" in cli("check", "states.csv")[1]
    assert "2 characters" in cli("check", "table.csv", "--kind", "characters")[1]
    assert "1 tree of 3 tips" in cli("check", "tree.nex")[1]
    assert "A model saved by predict" in cli("check", "model")[1]
    assert "seed = 3" in cli("check", "study.toml")[1]
    assert "1 of the file's 1 species" in cli("check", "shapes.tps", "--tree", "tree.nex")[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (gzip.compress(TABLE.encode(), mtime=0), "not plain text"),
        (b"(A:1,B);", "no length"),
    ],
)
def test_an_unreadable_file_gets_one_sentence(cli, content, message):
    Path("file").write_bytes(content)
    status, out, err = cli("check", "file")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_text_from_a_file_cannot_act_on_the_terminal(cli):
    Path("table.csv").write_text("species,\x1b[2Jsvl\n" + "Aus bus,1.5\n" * 40)
    assert "\\x1b[2Jsvl" in cli("check", "table.csv")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('plugin = ["evil.py"]', "may not set 'plugin'"),
        ('OUT = "../elsewhere"', "may not set 'OUT'"),
        ("overwrite = true", "may not set"),
        ('scheduler = "somewhere"', "may not set"),
        ("model = \"__import__('evil')\"", "Cannot read the component"),
        ('model = "evil:run"', "There is no"),
        ('preset = "evil.py"', "preset"),
        ("tree = 3", "for a path"),
        ("sed = 1", "did you mean 'seed'"),
        ("model = “ridge”", "straight quotes"),
    ],
)
def test_a_study_file_runs_no_code_and_places_no_output(cli, line, message):
    Path("evil.py").write_text("open('ran', 'w')")
    Path("table.csv").write_text("svl,mass\n" + "".join(f"{n},{n % 7}\n" for n in range(1, 20)))
    Path("study.toml").write_text(f"{STUDY}{line}\n", encoding="utf-8")
    before = set(Path().iterdir())
    status, _, err = cli("run", "study.toml", "--out", "out")
    assert (status, set(Path().iterdir())) == (2, before)
    assert message in err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_study_file_from_windows(cli, encoding):
    text = STUDY.replace('"table.csv"', "'.\\table.csv'").replace("\n", "\r\n")
    Path("study.toml").write_bytes(text.encode(encoding))
    assert cli("check", "study.toml")[0] == 0


@given(mangled('[options]\nfile = "table.csv"\nlabels = ["a"]\nseed = 3\n[inputs]\n"a" = "0"\n'))
@settings(max_examples=200)
def test_mangled_study_files_give_options_or_a_clear_error(text):
    Path("study.toml").write_text(text, encoding="utf-8")
    with suppress(InputError):
        file = StudyFile.read(Path("study.toml"))
        assert file.changed_inputs() == []
        assert CheckOptions(**{"file": "table.csv"} | file.options(CheckOptions)).seed >= 0
