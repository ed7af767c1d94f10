import pandas as pd
import pytest

from traitwise import InputError
from traitwise_plugins.readers.characters.table import CharacterTableReader
from traitwise_plugins.studies.phenome.dependencies import recode

ROWS = ["no - -", "yes red dull", "yes blue -", "yes ? ?", "? - -", "? red shiny"]


def recoded(*declared, rows=ROWS):
    frame = pd.DataFrame([[f"s{n}", *row.split()] for n, row in enumerate(rows)])
    matrix = CharacterTableReader().read(
        frame.set_axis(["species", "tail", "colour", "gloss"], axis=1)
    )
    column = recode(matrix, declared)[0]
    return column.name, [
        {s for s, has in zip(column.states, row, strict=True) if has} for row in column.allowed
    ]


@pytest.mark.parametrize("declared", ["colour=tail", "Colour = tail:yes"])
def test_a_colour_needs_a_tail(declared):
    red, blue = "yes+red", "yes+blue"
    assert recoded(declared) == ("tail+colour", [{"no"}, {red}, {blue}, {red, blue}, {"no"}, {red}])


def test_chains_and_siblings():
    name, cells = recoded("colour=tail", "gloss=colour")
    assert (name, cells[1], cells[2]) == ("tail+colour+gloss", {"yes+red+dull"}, {"yes+blue"})
    assert len(recoded("colour=tail", "gloss=tail")[1][3]) == 4


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        (["colour=tail:no"], "rules it out, in s1 and s2"),
        (["colour=tail", "tail=colour"], "circle"),
        (["colour"], "CHARACTER=CONTROLLER"),
        (["color=tail"], "did you mean 'colour'"),
    ],
)
def test_mistakes_are_named(declared, message):
    with pytest.raises(InputError, match=message):
        recoded(*declared)
