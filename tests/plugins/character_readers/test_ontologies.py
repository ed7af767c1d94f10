from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.mangling import mangled
from traitwise import Anatomy, InputError
from traitwise_plugins.readers.characters.ontologies import OboReader, PartReader

OBO = """format-version: 1.2

[Term]
id: X:1
name: head

[Term]
id: X:2
name: eye
relationship: BFO:0000050 X:1 ! head

[Term]
id: X:3
name: ocellus
is_a: X:2

[Term]
id: X:4
name: neck
relationship: attached_to X:1
"""
TABLE = "Parent,Child\nhead,eye\nEye,ocellus\n,neck\n"


def read(reader, tmp_path, text):
    (tmp_path / "anatomy").write_text(text, encoding="utf-8", newline="")
    return reader().read(tmp_path / "anatomy")


@pytest.mark.parametrize(
    ("reader", "text"),
    [(OboReader, OBO), (OboReader, OBO.replace("\n\n", "\r")), (PartReader, TABLE)],
)
def test_regions_hold_their_parts_and_kinds_only(tmp_path, reader, text):
    anatomy = read(reader, tmp_path, text)
    below = anatomy.below(anatomy.find("Head"))
    assert {anatomy.labels[term] for term in below} == {"head", "eye", "ocellus"}


def test_terms_are_found_by_id_or_label_and_never_by_guess():
    anatomy = Anatomy(
        {"X:1": "head", "X:2": "lobe", "X:3": "lobe"}, (("X:1", "X:2"), ("X:2", "X:1"))
    )
    assert anatomy.find("x_1") == "X:1"
    assert anatomy.below("X:1") == {"X:1", "X:2"}
    with pytest.raises(InputError, match="did you mean 'head'"):
        anatomy.find("heads")
    with pytest.raises(InputError, match="X:2 and X:3"):
        anatomy.find("lobe")


@given(st.lists(st.text('ab,"é=', min_size=1, max_size=5), min_size=2, max_size=5), st.data())
def test_an_anatomy_reads_back_the_same(tmp_path, labels, data):
    terms = {f"X:{number}": label for number, label in enumerate(labels)}
    term = st.sampled_from(list(terms))
    anatomy = Anatomy(
        terms, tuple(data.draw(st.lists(st.tuples(term, term), min_size=1, unique=True)))
    )
    found = read(PartReader, tmp_path, anatomy.to_text())
    assert (found.labels, found.links) == (anatomy.labels, anatomy.links)


@settings(max_examples=100)
@given(mangled(OBO), mangled(TABLE))
def test_mangled_text_gives_an_anatomy_or_a_message(tmp_path, obo, table):
    for reader, text in ((OboReader, obo), (PartReader, table)):
        with suppress(InputError):
            assert read(reader, tmp_path, text).describe()
