"""Files of one specimen each, as digitisers write them and as spreadsheets save them again."""

import csv
import io
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests.support.mangling import mangled
from traitwise import InputError, read_shapes
from traitwise_plugins.readers.landmarks.side_files import read_sliders

POINTS = [[1.5, 2.5, 3.5], [4.1, -2.2, 3.0], [2.0, 6.3, 3.1], [2.4, 3.3, 7.9]]


def lines(form, points=POINTS):
    return "".join(form.format(*point, n=n) + "\n" for n, point in enumerate(points))


def stereomorph(name, body, before=""):
    matrix = f"\t<{name} type=matrix rownames=TRUE >\n{body}\t</{name}>\n"
    return f"<shapes type=list>\n{before}{matrix}</shapes>\n"


FILES = {
    "pts": "Version 1.0\n4\n" + lines("S00{n}  {} {} {}"),
    "stereomorph": stereomorph("landmarks", lines("\t\tpoint_{n}\t{}\t{}\t{}")),
    "amira": "# Avizo 3D ASCII 2.0\n\ndefine Markers 4\n\n"
    "Markers { float[3] Coordinates } @1\n\n@1\n" + lines("{} {} {} "),
    "bare": lines("{} {} {}"),
    "counted": "4\n" + lines("{} {} {}"),
    "numbered": lines("{n} {} {} {}"),
    "named": lines("tip_{n} {} {} {}"),
    "r": '"V1" "V2" "V3"\n' + lines('"{n}" {} {} {}'),
    "imagej": "Area X Y Z Slice\n" + lines("{n} 0 {} {} {} 1"),
    "tps": "LM3=4\n" + lines("{} {} {}"),
}
MESHLAB = (
    "<!DOCTYPE PickedPoints>\n<PickedPoints>\n"
    + lines(' <point y="{1}" x="{0}" z="{2}" active="1" name="{n}"/>')
    + "</PickedPoints>\n"
)


def resaved(text, mark, decimal):
    rows = [
        [w.replace(".", decimal) if w[-1].isdigit() else w for w in line.split()]
        for line in text.splitlines()
    ]
    saved, width = io.StringIO(), max(map(len, rows))
    csv.writer(saved, delimiter=mark).writerows(row + [""] * (width - len(row)) for row in rows)
    return saved.getvalue()


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saved_as", [None, "\t.", ",.", ";,", "\t,"])
def test_a_folder_of_specimens(tmp_path, name, saved_as):
    text = FILES[name].replace('"', "") if saved_as else FILES[name]
    for specimen in "ab":
        (tmp_path / f"{specimen}.txt").write_text(
            resaved(text, *saved_as) if saved_as else text, newline=""
        )
    (tmp_path / "specimens.csv").write_text("id,svl,mass\na,1.5,2.5\nb,2.5,3.5\nc,3.5,4.5\n")
    shapes = read_shapes(tmp_path)
    assert (shapes.ids, shapes.coordinates.tolist()) == (("a", "b"), [POINTS, POINTS])


def test_meshlab_s_inactive_points_are_missing(tmp_path):
    (tmp_path / "a.pp").write_text(MESHLAB.replace('active="1"', 'active="0"', 1))
    assert_array_equal(read_shapes(tmp_path / "a.pp").coordinates, [[[np.nan] * 3, *POINTS[1:]]])


def test_fiji_s_named_points(tmp_path):
    placed = lines('<pointworld set="true" name="p{n}" x="{}" y="{}" z="{}"/>')
    text = f'<namedpointset>{placed}<pointworld set="false" name="q"/></namedpointset>'
    (tmp_path / "a.points").write_text(text)
    assert_array_equal(read_shapes(tmp_path / "a.points").coordinates, [[*POINTS, [np.nan] * 3]])


def test_landmark_editor_s_curves_and_count(tmp_path):
    text = "Version 1.0\n5\nS000 9999 9999 9999\n" + lines("C000-00{n} {} {} {}")
    (tmp_path / "a.pts").write_text(text)
    shapes = read_shapes(tmp_path / "a.pts")
    assert (shapes.fixed, shapes.curves, shapes.missing.sum()) == (1, (4,), 1)
    (tmp_path / "a.pts").write_text(text.rpartition("C000")[0])
    with pytest.raises(InputError, match="4 points of the 5"):
        read_shapes(tmp_path / "a.pts")


def test_stereomorph_scales_its_pixels_and_leaves_out_what_is_missing(tmp_path):
    scale = "\t<scaling type=numeric length=1 >0.5</scaling>\n"
    (tmp_path / "a.txt").write_text(stereomorph("landmarks.pixel", "fin\t18\t60\n", scale))
    (tmp_path / "b.txt").write_text(stereomorph("landmarks.pixel", "eye\t35\t22\nfin\t8\t6\n"))
    shapes = read_shapes(tmp_path)
    assert_array_equal(shapes.coordinates, [[[np.nan] * 2, [9, 30]], [[35, 22], [8, 6]]])
    assert shapes.unscaled.tolist() == [False, True]


def test_a_bad_point_stops_its_folder(tmp_path):
    (tmp_path / "a.txt").write_text(FILES["bare"])
    (tmp_path / "b.txt").write_text(FILES["bare"].replace("6.3", "6..3"))
    with pytest.raises(InputError, match=r"b.txt, point 3"):
        read_shapes(tmp_path)


def test_slicer_s_region_is_no_landmark(tmp_path):
    points = {"type": "Fiducial", "controlPoints": [{"position": point} for point in POINTS]}
    region = {"type": "ROI", "controlPoints": [{"position": [50, 50, 50]}]}
    (tmp_path / "a.mrk.json").write_text(json.dumps({"markups": [points, region]}))
    assert read_shapes(tmp_path / "a.mrk.json").coordinates.tolist() == [POINTS]


def test_a_file_of_outlines_says_so(tmp_path):
    (tmp_path / "a.tps").write_text("LM=0\nOUTLINES=1\nPOINTS=2\n1 2\n3 4\nID=0\n")
    with pytest.raises(InputError, match="only outlines"):
        read_shapes(tmp_path / "a.tps")


def test_sliders_as_r_writes_them(tmp_path):
    (tmp_path / "s.csv").write_text('"V1" "V2" "V3"\n"crest 2" 1 2 3\n"crest 3" 2 3 4\n')
    assert read_sliders(tmp_path / "s.csv", None, 4).curves.tolist() == [[0, 1, 2], [1, 2, 3]]


@settings(max_examples=150)
@given(st.sampled_from([*FILES.values(), MESHLAB]).flatmap(mangled))
def test_mangled_files_give_shapes_or_a_message(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    with suppress(InputError):
        assert read_shapes(tmp_path / "a.txt").describe()


IMAGEJ = " ,Label,Area,X,Y\n" + "".join(
    f"{3 * at + n + 1},frog {name}.JPG:00{n},0,{x + at},{y}\n"
    for at, name in enumerate("ab")
    for n, (x, y) in enumerate([(0.5, 0), (9, 1), (4, 7)])
)


def test_imagej_results_of_several_images_are_several_specimens(tmp_path):
    (path := tmp_path / "Results.csv").write_text(IMAGEJ)
    shapes = read_shapes(path)
    assert shapes.ids == ("frog a", "frog b")
    assert shapes.coordinates[:, :, 0].tolist() == [[0.5, 9, 4], [1.5, 10, 5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (IMAGEJ + "7,frog b.JPG,0,1,1\n", "frog a has 3 and frog b has 4"),
        ("X,Y,Slice\n0.5,0,1\n9,1,1\n4,7,2\n", "several slices"),
        ("Y,X, \n0.5,0,1\n9,1,2\n4,7,3\n", "without a heading"),
        (" ,X\n1,0.5\n2,9\n3,4\n", "head the coordinates"),
    ],
)
def test_points_that_could_be_misread_are_refused(tmp_path, text, message):
    (path := tmp_path / "Results.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_shapes(path)


def test_morphoj_s_columns_go_by_their_numbers(tmp_path):
    numbers = range(10, 0, -1)
    rows = [["Id", *(f"RawCoord{n}" for n in numbers)], ["a", *(f"{n * n}.5" for n in numbers)]]
    (path := tmp_path / "export.txt").write_text("\n".join(map("\t".join, rows)))
    assert read_shapes(path).coordinates.ravel().tolist() == [n * n + 0.5 for n in range(1, 11)]
