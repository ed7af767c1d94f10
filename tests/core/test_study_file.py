from collections.abc import Sequence
from typing import Annotated

import attrs
from hypothesis import given, settings
from hypothesis import strategies as st

from traitwise import Options, option
from traitwise.report.folder import publish
from traitwise.study_file import Provenance, StudyFile, digest


@attrs.frozen
class EveryKind(Options):
    table: Annotated[option.Source, option.File("")]
    text: Annotated[str | None, option.Text("")] = None
    names: Annotated[Sequence[str], option.Names("")] = ("default",)
    pairs: Annotated[dict | None, option.Assignments("")] = None
    number: Annotated[float, option.Number("")] = 1
    flag: Annotated[bool, option.Flag("")] = True


TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from(""" "'\\,.=#[\r\n"""), max_size=12)
VALUES = {
    "text": TEXT,
    "names": st.lists(TEXT, max_size=3),
    "pairs": st.dictionaries(TEXT, TEXT, max_size=3),
    "number": st.floats(allow_nan=False, allow_infinity=False),
    "flag": st.booleans(),
    "seed": st.integers(0, 2**32 - 1),
}


@given(st.text("aé ~.#'=", max_size=5), st.fixed_dictionaries({}, optional=VALUES))
@settings(max_examples=100)
def test_a_study_file_reads_back_the_options_it_was_written_with(tmp_path_factory, stem, values):
    folder = tmp_path_factory.mktemp("study").resolve()
    (table := folder / f"{stem}.csv").write_text("x\n1\n")
    options = EveryKind(table, **values)
    provenance = Provenance("any", options, {table: digest(table)}, (), ())
    publish(folder, provenance.writers(folder, []), overwrite=False, inputs=[table])
    file = StudyFile.read(folder / "study.toml")
    assert EveryKind(**file.options(EveryKind)) == options
    assert file.changed_inputs() == []
