import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from traitwise import InputError
from traitwise_methods.comparative import design_matrix, parse_formula

FRAME = pd.DataFrame(
    {
        "x": [1.0, 2, 4, 7, 3, 9, 5, 6],
        "body size": [3.0, 1, 4, 1, 5, 9, 2, 6],
        "g": list("aabbccab"),
        "h": list("uvuvuvuv"),
    }
)


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("1", []),
        ("x:g + x", ["x", "x:g[b]", "x:g[c]"]),
        ("x:h", ["x:h[u]", "x:h[v]"]),
        (
            "(x + sqrt(`body size`)) * h + x",
            ["x", "sqrt(body size)", "h[v]", "x:h[v]", "sqrt(body size):h[v]"],
        ),
        ("log10(X) + x:x", ["log10(X)", "x"]),
    ],
)
def test_columns_are_those_of_r(right, names):
    assert design_matrix(f"y ~ {right}", FRAME).names == ["(Intercept)", *names]


def test_values_gaps_and_type_two_tests():
    design = design_matrix("y ~ log(x) * h + g", FRAME.assign(h=FRAME.h.mask(FRAME.x == 1)))
    assert_allclose(
        design.matrix[:2], [[1, 0, np.nan, 0, 0, np.nan], [1, np.log(2), 1, 0, 0, np.log(2)]]
    )
    assert design.without("h") == ([0, 1, 3, 4], [0, 1, 3, 4, 2])
    assert_allclose(design.at(FRAME.iloc[2:]), design.matrix[2:])


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y + x", "has no ~"),
        ("y ~ x +", "ends where a column's name"),
        ("y ~ x - 1", "has '-'"),
        ("y ~ 0 + x", "has '0'"),
        ("y ~ body size", "between backticks"),
        ("y ~ __import__('os')", "the functions are log"),
        ("y ~ log(y)", "y on both sides"),
        ("y ~ " + "*".join("abcdefghijklmnop"), "more than 100 terms"),
        ("y ~ " + "(" * 5000, "brackets"),
        ("y ~ bodysize", "no column named 'bodysize'; did you mean 'body size'"),
        ("y ~ log(g)", "g has categories"),
        ("y ~ log(zero)", "undefined where zero is 0"),
        ("y ~ log(x) + h + log10(x)", r"log10\(x\) follows exactly from log\(x\),"),
        ("y ~ x + zero", "zero .* rank-deficient"),
        ("y ~ rare", "Only one species has the level odd of rare"),
    ],
)
def test_a_mistake_is_named(formula, cause):
    with pytest.raises(InputError, match=cause):
        design_matrix(formula, FRAME.assign(zero=0.0, rare=["odd"] + ["usual"] * 7))


@given(st.lists(st.sampled_from([*"y~x+*:()`1 -", "log"])).map("".join))
def test_any_text_is_a_formula_or_an_input_error(text):
    try:
        assert parse_formula(text).response.column
    except InputError as error:
        assert str(error).startswith("The formula")
