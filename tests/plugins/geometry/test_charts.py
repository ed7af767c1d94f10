import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from traitwise import phylo
from traitwise.report import GREY
from traitwise_plugins.studies.drawing.charts import Chart, named_corners, panel
from traitwise_plugins.studies.drawing.colours import ColourScale
from traitwise_plugins.studies.drawing.rows import intervals, row_panels, rows_in
from traitwise_plugins.studies.drawing.sketch import Axis, Sketch
from traitwise_plugins.studies.drawing.trees import TreeDrawing


def drawn(sketch):
    """The elements on the paper."""
    return list(ElementTree.fromstring(sketch.svg()))[1:]


@given(st.floats(-12, 12), st.floats(-4, 6), st.booleans(), st.integers(100, 800))
def test_an_axis_has_marks_that_lie_on_it_and_read_differently(power, spread, log, length):
    low = 10**power
    axis = Axis.around([low, low * (1 + 10**spread)], 0, length, log)
    marks = axis.marks()
    assert len({text for _, text in marks}) == len(marks) > 1
    assert all(axis.low <= value <= axis.high for value, _ in marks)


def test_each_dot_keeps_its_colour_and_gaps_are_left_out():
    sketch = Sketch(10)
    sketch.dots([1, 2, np.nan, 4, 5], 7, ["red", "blue", "red", "none", "red"], 3)
    found = {path.get("stroke"): re.findall(r"M(\d)", path.get("d")) for path in drawn(sketch)}
    assert found == {"red": ["1", "5"], "blue": ["2"]}


def test_a_users_text_stays_text():
    sketch, box = panel(200)
    sketch.key(box, {'<b a="&">\0': ("red", "square")})
    assert drawn(sketch)[-1].text == '<b a="&">'


def test_a_chart_to_scale_keeps_a_square_square():
    square = np.array([[0.0, 0], [3, 3]])
    (left, bottom), (right, top) = Chart.to_scale(*panel(300), square).pixels(square)
    assert_allclose(right - left, bottom - top)


def test_a_name_moves_aside_from_another_point():
    pixels, size = np.array([[150.0, 280], [175, 276]]), np.array([500, 400])
    found = list(named_corners(pixels, size, ["Plethodon", "Ensatina"]))
    assert found == [(0, "Plethodon", -1, -1), (1, "Ensatina", 1, -1)]


def test_a_log_scale_shades_the_geometric_mean_midway_and_a_gap_grey():
    scale = ColourScale(1, 100, log=True, shades=["red", "white", "blue"])
    assert scale([1, 10, 100, np.nan]).tolist() == ["red", "white", "blue", GREY]


def test_a_fan_puts_living_tips_on_a_circle_and_names_them_all():
    tree = phylo.pure_birth(80, np.random.default_rng(0))
    drawing = TreeDrawing.alone(tree)
    drawing.branches()
    nodes = drawing.pixels(tree.depths, drawing.rows)
    radii = np.linalg.norm(nodes[tree.tips] - nodes[0], axis=1)
    assert_allclose(radii, radii[0])
    assert sum(bool(element.text) for element in drawn(drawing.sketch)) == 80


def test_panels_side_by_side_name_their_rows_once_and_skip_a_gap():
    sketch, ranges = Sketch(), [[1, 0, 2], [np.nan] * 3, [2, 1, 3]]
    for box in row_panels(sketch, [["one"], ["two"]], ["a", "b", "c"], 2):
        intervals(rows_in(sketch, box, 3, ranges, ""), ranges, "red")
    heights = {each.text: float(each.get("y")) - 4 for each in drawn(sketch) if each.text}
    assert [each.text for each in drawn(sketch)].count("a") == 1
    dots = [each.get("d") for each in drawn(sketch) if each.get("stroke-linecap")]
    rows = [list(map(float, re.findall(r" ([\d.]+)h", path))) for path in dots]
    assert_allclose(rows, [[heights["a"], heights["c"]]] * 2, atol=0.11)


def test_the_quick_studies_load_neither_matplotlib_nor_scikit_learn():
    studies = (
        "ancestors",
        "assign",
        "benchmark",
        "compare",
        "integrate",
        "phenome",
        "regress",
        "shape",
    )
    modules = (f"traitwise_plugins.studies.{s}.{m}" for s in studies for m in ("run", "report"))
    script = (
        f"import sys, {', '.join(modules)}; print({{'matplotlib', 'sklearn'}} & {{*sys.modules}})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
