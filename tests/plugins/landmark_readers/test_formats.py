import json
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from traitwise import Context, InputError, Options, Registry, Shapes, TableOptions
from traitwise_plugins.readers.landmarks.sources import holds_shapes

POINTS = np.random.default_rng(0).uniform(-50, 50, (2, 5, 3)).round(3)
ROWS = [[" ".join(map(str, point)) for point in specimen] for specimen in POINTS]
A, B = ("\n".join(rows) for rows in ROWS)
FLAT = [" ".join(rows).split() for rows in ROWS]


def fcsv(points, frame="LPS", labels="abcde", status="2"):
    head = f"# Markups fiducial file version = 5.6\n# CoordinateSystem = {frame}\n"
    rows = zip(points, labels, strict=False)
    return head + "".join(
        f"n,{x},{y},{z},0,0,0,1,1,1,0,{n},,,{status},0\n" for (x, y, z), n in rows
    )


def markups(points, labels="abcde", **more):
    placed = [{"label": n, "position": list(p)} for p, n in zip(points, labels, strict=True)]
    return json.dumps({"markups": [{"controlPoints": placed, **more}]})


def table(header, rows=FLAT, mark=","):
    lines = [mark.join([name, *row]) for name, row in zip("ab", rows, strict=True)]
    return "\n".join([*([mark.join(["id", *header])] if header else []), *lines, ""])


def headed(pattern):
    return table([pattern.format(n=n, axis=axis) for n in range(1, 6) for axis in "xyz"])


SAMPLES = {
    "tps": f"LM3=5\n{A}\nID=a\nSCALE=1\nLM3=5\n{B}\nID=b\nSCALE=1\n",
    "tps, loosely typed": f" lm = 5\n\n{A}\nid= a \n\nlm=5\n{B}\nIMAGE=C:\\x\\b.jpg",
    "tps, decimal commas": f"LM3=5\n{A}\nID=a\nSCALE=1.0\nLM3=5\n{B}\nID=b\n".replace(".", ","),
    "nts": f'"note\n1 2L 15 0 DIM=3\na b\n{A}\n{B}\n',
    "nts, labels first": f"1 2B 15 0\na {A}\nb {B}\n",
    "nts, labels last": f"1 2E 15 1 -7\n{A} a\n{B} b\n",
    "morphologika": "[individuals]\n2\n[landmarks]\n5\n[Dimensions]\n3\n[names]\na\nb\n"
    f"[groups]\nf 1 m 1\n[rawpoints]\n'a\n{A}\n'b\n{B}\n",
    "morphoj": table([], mark="\t"),
    "morphoj export": table([f"RawCoord{n}" for n in range(1, 16)], mark="\t"),
    "wide": headed("{axis}{n}"),
    "wide, from R": headed("{n}.{axis}"),
    "wide, semicolons": headed("LM{n}_{axis}").replace(",", ";").replace(".", ","),
    "wide, axis by axis": table(
        [f"{axis}{n}" for axis in "XYZ" for n in range(5, 0, -1)],
        [list(map(str, points[::-1].T.ravel())) for points in POINTS],
    ),
    "long": "id,landmark,x,y,z\n"
    + "".join(f"{'ab'[s]},{n},{ROWS[s][n].replace(' ', ',')}\n" for n in range(5) for s in (0, 1)),
    "fcsv": fcsv(POINTS[0]),
    "mrk.json": markups(POINTS[0]),
}


@pytest.fixture(scope="module")
def registry():
    return Registry.installed()


@pytest.fixture
def read(tmp_path, registry):
    def read(source, encoding="utf-8", **options):
        if isinstance(source, str):
            (tmp_path / "a.txt").write_bytes(source.encode(encoding))
            source = tmp_path / "a.txt"
        return Context(TableOptions(**options), registry).read(Shapes, source)

    return read


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    ("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16"), ("\r", "utf-8-sig")]
)
def test_every_format_reads_alike(read, name, end, encoding):
    shapes = read(SAMPLES[name].replace("\n", end), encoding)
    count = 1 if name in ("fcsv", "mrk.json") else 2
    assert_allclose(shapes.coordinates, POINTS[:count])
    assert shapes.ids == ("a", "b")[:count]


@pytest.mark.parametrize(
    ("file", "size", "first", "missing", "curves"),
    [
        ("trilobite_missing_curves.tps", (1, 16, 2), (4.576975, 32.602145), [8, 9, 14], (30,) * 4),
        (
            "trilobite_wrong_curve_count.tps",
            (1, 16, 2),
            (3.49776, 22.185792),
            [8, 9, 14],
            (30,) * 4,
        ),
        ("bee_wings_partial_scale.TPS", (445, 9, 2), (1.928448, 0.135036), [], ()),
        ("toads_curves_crlf.TPS", (18, 11, 2), (6.187875, 13.613325), [], (30, 10, 30, 20)),
        ("outline_lm0.TPS", (3, 0, 2), (0.736307, 1.98341), [], (64,)),
        ("scallops_lm3.tps", (18, 202, 3), (-0.04751378, -0.05275926, -0.00496139), [], ()),
        ("otoliths_comma_in_id.TPS", (10, 11, 2), (5.015894, 6.476834), [], ()),
        ("ears_3d_labels.nts", (81, 48, 3), (793.81812, 565.41772, 1843.5122), [], ()),
        (
            "frog_9999_missing.dta",
            (1, 343, 3),
            (-5.0621209, -0.00380995, -3.9463415),
            [7, 9, 13],
            (),
        ),
        ("skulls_morphologika.txt", (14, 381, 3), (-1.439, -125.1604, 38.1847), [], ()),
        ("mouse_ras_stray_cr.fcsv", (1, 55, 3), (-10.2321648, -3.71826, 6.6954888), [], ()),
        ("mouse_lps.mrk.json", (1, 51, 3), (-9.21016, -25.0792, 9.31477), [], ()),
    ],
)
def test_real_files(read, shared, file, size, first, missing, curves):
    shapes = read(shared / "files" / "landmarks" / file)
    assert (len(shapes), shapes.fixed, shapes.coordinates.shape[2]) == size
    assert_allclose(shapes.coordinates[0, 0], first, rtol=1e-6)
    assert list(np.flatnonzero(shapes.missing.any(axis=0)) + 1) == missing
    assert shapes.curves == curves
    assert not shapes.mirrored.any()


def test_the_quirks_of_real_files(read, shared):
    folder = shared / "files" / "landmarks"
    bees = read(folder / "bee_wings_partial_scale.TPS")
    assert (bees.unscaled.sum(), bees.unscaled.argmax() + 1) == (120, 61)
    assert (len(set(bees.ids)), len(set(bees.images))) == (96, 445)
    assert read(folder / "otoliths_comma_in_id.TPS").ids[0] == "1,0X_PP_04_23_012"
    assert read(folder / "skulls_morphologika.txt").labels["Sex"].count("M") == 7
    assert "CURVES=" in " ".join(read(folder / "trilobite_wrong_curve_count.tps").findings)


@pytest.mark.parametrize("code", ["-1 -1", "-1.00000 -1.00000", "9999 9999", "NA NA", "NA 3"])
def test_missing_codes_are_masked_before_scaling_and_counted(read, code):
    shapes = read(f"LM=4\n{code}\n-1 5.5\n-2 -2\n30 7\nSCALE=2\n")
    assert_array_equal(shapes.coordinates[0], [[np.nan] * 2, [-2, 11], [-4, -4], [60, 14]])
    assert "Missing landmarks: 1, at 1," in " ".join(shapes.findings)


def test_minus_one_can_be_a_real_point(read):
    assert not read("LM=4\n-1 -1\n1 -1\n1 1\n-1 1\n").missing.any()
    text = "LM=3\n-1 -1\n0 0\n5 9\n"
    assert read(text, missing="0").missing.tolist() == [[True, True, False]]
    assert not read(text, reader="tps(usual_codes=false)").missing.any()


def test_partial_scale_is_named_and_sizes_refuse(read):
    shapes = read(SAMPLES["tps, decimal commas"])
    assert "1 of 2 specimens have no SCALE" in shapes.findings[0]
    with pytest.raises(InputError, match="add one to b"):
        shapes.require_sizes("Allometry")


def test_a_slicer_folder_is_one_frame_with_landmarks_matched_by_label(read, tmp_path):
    folder, points = tmp_path / "skulls", POINTS[0]
    folder.mkdir()
    (folder / "a.fcsv").write_text(fcsv(points))
    (folder / "b.fcsv").write_text(fcsv(points * [-1, -1, 1], "0"))
    (folder / "c.mrk.json").write_text(markups(points[::-1] * 1000, "edcba", coordinateUnits="um"))
    (folder / "d.mrk.json").write_text(markups(points * [-1, -1, 1], coordinateSystem="RAS"))
    shapes = read(folder)
    assert shapes.ids == tuple("abcd")
    assert_allclose(shapes.coordinates, [points] * 4)
    for labels, message in [("abcd", r"e\.fcsv has 4 landmarks"), ("abcdz", "Landmark 5 is 'z'")]:
        (folder / "e.fcsv").write_text(fcsv(points, labels=labels))
        with pytest.raises(InputError, match=message):
            read(folder)


def test_points_that_slicer_never_placed_are_missing(read):
    assert read(fcsv(POINTS[0], status="3")).missing.all()
    skipped = markups(POINTS[0]).replace('"label": "b"', '"positionStatus": "missing"')
    assert read(skipped).missing.tolist() == [[False, True, False, False, False]]
    assert not read(skipped.replace("missing", "Defined ")).missing.any()
    with pytest.raises(InputError, match="status 'done' is unknown"):
        read(skipped.replace("missing", "done"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("LM=3\n1 2\n3 4\n", "line 1: LM=3 in 2D needs 6 numbers"),
        ("LM=3\n1 2 3\n3 4 5\n", "a point to a line"),
        ("LM=999999999999\n1 2\n", "needs 1,999,999,999,998 numbers"),
        ("LM=2\n1 2\n3 x\nID=a", "record 1 (a, from line 1): 'x' is not"),
        ("LM=1\n1 2\nLM=2\n1 2\n3 4", "record 2 (2, from line 3) has 2 landmarks"),
        ("LM=1\n1 2\nID=a\n3 4\nID=b", "add the missing LM="),
        ("LM=0\nPOINTS=1\n1 2\nLM=0\nPOINTS=2\n1 2\n3 4", "tps(curves=false)"),
        ("1 999999999999L 999999999999 0\n1 2 3", "the header promises"),
        ("1 1 6 0\n1 2 3 4 5 6", "nts(dimensions=2)"),
        (table([], [row[:12] for row in FLAT]), "morphoj(dimensions=3)"),
        (table([], [[*row[:14], ""] for row in FLAT]), "has an empty column"),
        (SAMPLES["wide"].replace("z4", "w4"), "landmark 4 has no z column"),
        (SAMPLES["morphologika"].replace("\n2\n", "\n99999999999\n"), "[rawpoints] has 30 numbers"),
        ('{"markups": ' + "[" * 50_000, "not a whole markups file"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text)


@pytest.mark.parametrize(
    "header", ["svl,mass,utm_x,utm_y,tail,wing", "X1,X2,X3,X4,X5,X6", "400,410,420,430,440,450"]
)
def test_a_trait_table_is_not_landmarks(registry, header):
    frame = pd.DataFrame(POINTS.reshape(5, 6), columns=header.split(","))
    frame.insert(0, "species", list("abcde"))
    assert not holds_shapes(Context(Options(), registry), frame)


@st.composite
def shape_sets(draw):
    size = draw(st.integers(1, 4)), draw(st.integers(3, 7)), draw(st.integers(2, 3))
    numbers = st.floats(-1e9, 1e9) | st.sampled_from([-1.0, 9999.0, np.nan])
    texts = st.text('aé,=" 1', max_size=6).map(lambda text: f"s{text}x")
    names = st.lists(texts, min_size=size[0], max_size=size[0])
    return Shapes(
        draw(arrays(float, size, elements=numbers)),
        draw(names),
        images=draw(names),
        curves=draw(st.sampled_from([(), (3,), (1, 2)])),
        labels={"sex": tuple(draw(names))},
        unscaled=draw(arrays(bool, size[0])),
    )


@given(shapes=shape_sets())
def test_tps_and_csv_round_trip(read, shapes):
    tps, csv = read(shapes.to_text()), read(shapes.to_csv())
    for again in (tps, csv):
        assert_allclose(again.coordinates, shapes.coordinates, rtol=1e-13)
        assert (again.ids, again.labels) == (shapes.ids, shapes.labels)
    assert (tps.images, tps.curves) == (shapes.images, shapes.curves)
    assert_array_equal(tps.unscaled, shapes.unscaled)


JUNK = [*'\n ,;"=[]{}-0#', "", "9" * 30, "1e999", "NA", "LM=", "\0", "null", "\nPOINTS=1\n"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=40)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), st.sampled_from(JUNK)), max_size=3))
def test_mangled_text_gives_shapes_or_a_message(read, name, edits):
    text = SAMPLES[name]
    for place, lost, junk in edits:
        at = int(place * len(text))
        text = text[:at] + junk + text[at + lost :]
    with suppress(InputError):
        assert read(text).coordinates.size <= len(text)
