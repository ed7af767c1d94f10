import io
from pathlib import Path

import pytest
from werkzeug.datastructures import MultiDict

import traitwise
from traitwise.study import find_study
from traitwise_app.command import AppOptions, create_app
from traitwise_app.forms import Form
from traitwise_app.uploads import Uploads

SAVED = Path(__file__).parents[1] / "fixtures" / "released"
TABLE = "species,mass\nAus alba,1\nAus nigr,2\nBus rubr,3\n"
TREE = "((Aus_alba:1,Aus_nigra:1):1,Bus_rubra:2);"


@pytest.fixture
def uploads(tmp_path):
    uploads = Uploads(tmp_path / "files")
    add(uploads, "a.csv", TABLE)
    add(uploads, "a.nwk", TREE)
    return uploads


def add(uploads, name, text):
    uploads.add(name, io.BytesIO(text.encode()))


def form(study, uploads):
    registry = traitwise.Registry.installed()
    return Form(find_study(registry, study), registry, uploads)


def files_suggested(study, uploads):
    values = form(study, uploads).suggested()
    return {name: texts for name, texts in values.items() if set(texts) & set(uploads.names())}


def test_a_file_is_suggested_only_where_no_other_can_be_meant(uploads):
    assert files_suggested("predict", uploads) == {"table": ["a.csv"], "tree": ["a.nwk"]}
    assert files_suggested("apply", uploads) == {"table": ["a.csv"]}
    add(uploads, "b.csv", TABLE)
    assert files_suggested("predict", uploads) == {}
    assert files_suggested("regress", uploads) == {"tree": ["a.nwk"]}
    add(uploads, "b.nwk", TREE)
    assert files_suggested("regress", uploads) == {}


def test_settled_names_join_the_users_own_synonyms_and_stay_with_their_table(uploads):
    add(uploads, "mine.csv", "Aus nigr;Aus nigra\n")
    sent = {"table": "a.csv", "tree": "a.nwk", "synonyms": "mine.csv"}
    sent |= {"unmatched name": "Bus rubr", "unmatched use": "Bus_rubra"}
    predict = form("predict", uploads)
    given = predict.settled(MultiDict(sent))
    assert list(predict.species_file(given).species) == ["Aus alba", "Aus nigra", "Bus_rubra"]
    uploads.remove("mine.csv")
    assert files_suggested("regress", uploads)["synonyms"] == [given["synonyms"]]


def test_a_formula_may_come_in_the_quotes_of_its_example(uploads):
    given = form("regress", uploads).given(MultiDict({"formula": '"mass ~ 1"'}))
    assert given["formula"] == ["mass ~ 1"]


def test_the_form_shows_its_tables_findings(uploads):
    add(uploads, "b.csv", (SAVED / "lizards.csv").read_text() + "Simulated_01,male,12..5\n")
    assert "12..5" in str(form("predict", uploads).findings({"table": "b.csv"})["table"])


def test_a_model_takes_pasted_rows_or_a_file_but_not_both():
    client = create_app(AppOptions(model=SAVED / "ridge.traitwise"), "secret").test_client()
    rows = (SAVED / "new_lizards.csv").read_bytes()

    def reply(pasted, name):
        data = {"table": pasted, "file": (io.BytesIO(rows if name else b""), name)}
        return client.post("/secret/?many", data=data).json

    assert "bite_force" in reply("", "new.csv")["answer"]
    assert reply("", "new.csv") == reply(rows.decode(), "")
    assert reply(rows.decode(), "new.csv").keys() == reply("", "").keys() == {"mistakes"}
