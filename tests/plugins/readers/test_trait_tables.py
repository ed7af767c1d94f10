import datetime
import re
from contextlib import suppress
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.mangling import mangled
from tests.support.tables import column
from traitwise import InputError, csv_text
from traitwise_plugins.readers.tables.bulk import read_bulk
from traitwise_plugins.readers.tables.cells import read_cells
from traitwise_plugins.readers.tables.traits import TableReader
from traitwise_plugins.readers.trees.nexus import NexusReader

HEADER = ["species", "id", "sex", "svl", "mass", "tilt"]
ROWS = [
    ["Anolis sagrei", "007", "F", "48.5", "1250.25", "-1.5"],
    ["Anolis sagrei", "008", "M", "55", "", "0.25"],
    ["Podarcis mülleri", "009", "", "61.25", "2100", "3"],
    ["Podarcis mülleri", "010", "F", "", "980.5", "-0.125"],
]
EXPECTED = pd.DataFrame(ROWS, columns=HEADER).replace("", np.nan)
EXPECTED = EXPECTED.astype(dict.fromkeys(HEADER[3:], float))


def joined(delimiter=",", cell=str, header=HEADER):
    return "".join(delimiter.join(map(cell, row)) + "\n" for row in [header, *ROWS])


CLEAN = joined()
COMMAS = joined(";").replace(".", ",")
SAVED_AS = {
    "clean": CLEAN,
    "tabs": joined("\t"),
    "bars": joined(" | "),
    "decimal commas": COMMAS,
    "quoted decimal commas": joined(cell=lambda cell: f'"{cell}"'.replace(".", ",")),
    "thousands commas": CLEAN.replace("1250.25", '"1,250.25"').replace("2100", '"2,100.00"'),
    "thousands points": COMMAS.replace("1250,25", "1.250,25"),
    "thousands spaces": COMMAS.replace("1250,25", "1\u00a0250,25"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "declared delimiter": "sep=;\n" + COMMAS,
    "title": "Lizards of 2020\n\n" + CLEAN,
    "title with commas": "Lizards, all sites, measured by us, 2020\n" + CLEAN,
    "padded title": "Lizards,,,,,\n,,,,,\n" + CLEAN,
    "export details": "Exported,2024-01-31\nRows,4\n\n" + CLEAN,
    "comments": "# one, two, three, four, five, six, seven\n" + CLEAN,
    "group headings": "who,,,sizes,,\n" + CLEAN,
    "units": CLEAN.replace("tilt\n", "tilt\n,,,mm,g,deg\n"),
    "units in brackets": CLEAN.replace("tilt\n", "tilt\n-,-,-,(mm),[g],-\n"),
    "second headings": CLEAN.replace("tilt\n", "tilt\nSpecies name,ID,Sex,Length,Mass,Tilt\n"),
    "remark": CLEAN + "\nMeasured in the field\n",
    "units in cells": re.sub(r",(48.5|55|61.25),", r",\1 mm,", CLEAN),
    "blank rows": CLEAN.replace("\nPod", "\n,,,,,\n\nPod"),
    "margins": joined().replace("\n", ",,\n,").join([",", ""]),
    "header again": CLEAN.replace("\nPod", f"\n{','.join(HEADER)}\nPod", 1),
    "totals and notes": CLEAN + "Mean,,,54.9,1443,0.4\n\nNote: measured twice\n",
    "statistics": CLEAN + "\nMean,,,54.9,1443,0.4\nSE,,,3.7,337,0.9\nN,,,3,3,4\n",
    "details with colons": "Project:,Lizards\nYear:,2020\n" + CLEAN,
    "lines saved as cells": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    "saved again with semicolons": CLEAN.replace("\n", ";;\n"),
    "spreadsheet errors": joined(cell=lambda cell: cell or "#VALUE!"),
    "spaces": joined(" , "),
    "spaces around quotes": joined(cell=lambda cell: f' "{cell}" '),
    "numbers as text": CLEAN.replace("48.5", "'48.5").replace("007", '="007"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "spaces from R": joined(" ", lambda c: f'"{c}"' if " " in c else c or "NA"),
    **{
        f"gaps as {code}": joined(cell=lambda cell, code=code: cell or code)
        for code in ["NA", "n/a", "#N/A", "?", "-", ".", "-999", "-999.0", "NaN"]
    },
}


def assert_clean(table):
    pd.testing.assert_frame_equal(table.frame, EXPECTED, check_exact=True)
    assert table.labels == ("species", "id")
    assert table.species == tuple(EXPECTED.species)


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_reads_the_same(read, form):
    assert_clean(read(SAVED_AS[form]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings(save, encoding):
    assert_clean(TableReader().read(save(CLEAN, encoding)))


def test_a_clean_table_has_no_findings_and_skipped_lines_do(read):
    assert read(CLEAN).findings == ()
    assert "line 1 ('Lizards of 2020')" in read(SAVED_AS["title"]).findings[0]
    assert read(SAVED_AS["units"]).units == {"svl": "mm", "mass": "g", "tilt": "deg"}


def test_side_tables_say_what_they_skip(save):
    findings = []
    read_cells(save("trait,block\nsvl,1\njaw,1\ntotal,2\n"), note=findings.append)
    assert findings == ["table.csv: Skipped as notes or totals: line 4 ('total 2')."]


def test_last_rows_named_like_statistics_are_kept_without_a_total(read):
    assert len(read("site,rain\nW,1.5\nSE,2.5\nN,3.5\n").frame) == 3


@pytest.mark.parametrize("upper", ["Species,Head,,Body", "Species,Head,Head,Body"])
def test_a_header_of_two_lines_is_joined(read, upper):
    table = read(f"{upper}\n,length,width,mass\nAus bus,1.5,2.5,3\nAus cus,2.5,3.5,4\n")
    assert table.numeric == ["Head length", "Head width", "Body mass"]


def test_dataframes_take_the_same_route():
    unnamed_index = EXPECTED.set_index("species").rename_axis(None)
    as_text = pd.DataFrame(ROWS, columns=HEADER)
    single = EXPECTED.astype({"svl": "float32", "mass": "Float64", "sex": "category"})
    for frame in (EXPECTED, EXPECTED.set_index("species"), unnamed_index, as_text, single):
        before = frame.copy()
        assert_clean(TableReader().read(frame))
        pd.testing.assert_frame_equal(frame, before)
    assert_clean(TableReader().read(EXPECTED.fillna({"mass": -999})))


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "Read me first"
    sheet = book.create_sheet("Data")
    for row in [["Lizards"], [], HEADER, *EXPECTED.replace(np.nan, None).to_numpy().tolist()]:
        sheet.append(row)
    sheet["D4"] = "48.5"
    sheet.merge_cells("A4:A5")
    other = book.create_sheet("Other")
    other.append(["seen", "count"])
    other.append([datetime.date(2020, 1, 31), 3])
    book.save(path := tmp_path / "misnamed.csv")
    assert_clean(table := TableReader().read(path))
    assert "--sheet" in table.findings[0]
    assert read_cells(path, sheet="other").to_numpy().tolist() == [["2020-01-31", "3"]]
    with pytest.raises(InputError, match="did you mean 'Data'"):
        TableReader(sheet="Dta").read(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="damaged"):
        TableReader().read(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("species,svl\n", "no rows"),
        ("Aus bus,1.5\nAus cus,2.5\n", "no header.*--columns"),
        (CLEAN.replace("48.5", "48,5"), "line 2 has 7 cells but the header has 6"),
        ("species,svl\nAus bus,1,5\nAus cus,2,5\n", "line 2 has 3 cells"),
        (CLEAN.replace("008", '"008'), "line 3 opens a quotation mark"),
        (CLEAN.replace(",M,", ',",').replace("009,,", '009,",'), "line 3 opens a quotation mark"),
        ("species,x,y\nAus,1,5,\nBus,2.5,3\nCus,2.5,3\n", "line 2 has 4 cells"),
        (CLEAN + "\nsite,a,b,rain,wind,sun\nA,B,C,1,2,3\n", "second table.*line 7"),
        ("species;svl;mass\nAus;12,5;2.345\nBus;13,5;3.456\n", "'2.345' in mass.*--decimal"),
        (CLEAN.replace("\nPod", "\nMean,,,51,1250,0\nPod", 1), "'Mean' in species, row 3"),
        (CLEAN + "Podarcis mülleri Total,,,61.25,3080.5,2.875\n", "row 5.*sum up"),
        (CLEAN + ",,,164.75,4330.75,1.625\n", r"row 5 \(line 6\) holds the totals"),
        (CLEAN.replace("Anolis sagrei,008", "ditto,008"), "'ditto' in species, row 2"),
        ("species;mass\nAus;1.234\nBus;850\n", "--decimal"),
        (column("svl", ["1,234", "2,345"]), r"'1,234' in svl, row 1 \(line 2\).*--decimal"),
        (column("svl", ["12.5", "1,234", "13.5"]), "--decimal"),
        (column("svl", ["12.5", "12..5", "13"]), r"'12..5' in svl, row 2"),
        (column("svl", ["12.5", "<0.1", "13"]), "--missing"),
        (column("svl", ["12 mm", "1.3 cm", "13 mm"]), "'1.3 cm'"),
        (column("svl_mm", ["12", "1.3 cm", "13"]), "'1.3 cm'"),
        (column("svl", ["12.5", "2020-05-12", "13"]), "'2020-05-12'"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_settle_what_is_ambiguous(read):
    text = column("svl", ["1,234", "2,345"])
    assert read(text, decimal="comma").frame.svl.tolist() == [1.234, 2.345]
    assert read(text, decimal="point").frame.svl.tolist() == [1234, 2345]
    assert read("a;b\n1,234;2,5\n2,345;3,5\n").frame.a.tolist() == [1.234, 2.345]
    assert_clean(read(CLEAN.partition("\n")[2], columns=HEADER))
    assert_clean(read(joined(header=list("abcdef")), columns=HEADER))
    table = read(CLEAN, numbers=["ID"], categories=["tilt"], labels=["sex"], missing=["svl=55"])
    assert (table.numeric, table.categorical) == (["id", "svl", "mass"], ["tilt"])
    assert table.frame.svl.count() == 2


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("landmark,block\n1,A\n2,B\n", ["1", "A"]),
        ("1,A\n2,B\n", ["1", "A"]),
        ("Blocks of the skull\n1;block A\n2;block B\n", ["1", "block A"]),
        ("Trait\tModule\nsvl\tbody\njaw\thead\n", ["svl", "body"]),
        ("svl,body\njaw,head\n", ["svl", "body"]),
        ("svl,block one\njaw,block two\n", ["svl", "block one"]),
        ("Blocks, by us\n\ntrait,block\nsvl,body\njaw,head\n", ["svl", "body"]),
        ("taxon,1,2,3\nAus,0,1,?\nBus,1,0&1,0\n", ["Aus", "0", "1", "?"]),
        ("id,group\ns1,\ns2,\ns3,A\ns4,\n", ["s1", ""]),
    ],
)
def test_side_tables_with_and_without_a_header(save, text, first):
    assert read_cells(save(text), header=None).iloc[0].tolist() == first


WORDS = st.text("aZé=+-@',;\"\t\n |1.", max_size=8).map(lambda text: text.strip())


@given(st.lists(st.tuples(WORDS, st.floats(allow_infinity=False)), min_size=1, max_size=8))
@settings(max_examples=150)
def test_our_csv_reads_back_the_same_and_holds_no_formula(save, rows):
    # An apostrophe before a number or sign is how spreadsheets mark text, so reading drops it.
    rows = [(text.lstrip("' \t\n"), number) for text, number in rows]
    frame = pd.DataFrame(rows, columns=["notes", "=value"])
    frame.insert(0, "id", [f"s{row}" for row in range(len(frame))])
    path = save(csv_text(frame))
    cells = read_cells(path)
    assert list(cells) == list(frame)
    assert cells.notes.tolist() == frame.notes.tolist()
    np.testing.assert_array_equal([float(c or "nan") for c in cells["=value"]], frame["=value"])
    for cell in pd.read_csv(path, header=None, dtype=str, na_filter=False).to_numpy().ravel():
        assert cell[:1] not in ("=", "@")
        assert cell[:1] not in ("+", "-") or len(cell) == 1 or np.isfinite(float(cell))


def test_a_table_written_again_keeps_its_text(read):
    assert read(CLEAN).to_text() == CLEAN


@given(st.sampled_from(sorted(SAVED_AS.values())).flatmap(mangled), st.sampled_from([True, False]))
@settings(max_examples=250)
def test_mangled_tables_give_a_result_or_a_clear_error(save, text, header):
    with suppress(InputError):
        assert read_cells(save(text), header).shape[1] > 0
    with suppress(InputError):
        table = TableReader().read(save(text))
        assert table.describe()
        assert not np.isinf(table.frame[table.numeric].to_numpy(float)).any()


def outcome(path):
    try:
        table = TableReader().read(path)
    except InputError as error:
        return str(error)
    return table.to_text(), table.species, table.labels, table.units, table.findings


@pytest.mark.parametrize("form", SAVED_AS)
@given(data=st.data())
@settings(max_examples=2)
def test_the_bulk_reader_agrees_with_the_general_one(save, form, data):
    *top, last = SAVED_AS[form].removesuffix("\n").split("\n")
    middle = data.draw(st.sampled_from([last, ",,,,,", *top]) | mangled(last))
    path = save("\n".join([*top, *[last] * 500, middle, *[last] * 500]))
    fast = outcome(path)
    with mock.patch("traitwise_plugins.readers.tables.cells.read_bulk", return_value=None):
        assert fast == outcome(path)


def test_a_long_table_keeps_every_digit():
    values = np.exp(np.random.default_rng(0).normal(0, 9, (1000, 2)))
    text = "Title\n" + csv_text(pd.DataFrame(values, columns=["svl", "mass"]))
    np.testing.assert_array_equal(read_bulk(text, None, floats=True).columns, values.T)


def test_real_files(shared):
    folder = shared / "files" / "tables_and_trees"
    crocs = TableReader().read(folder / "Iijima2018_crocs.csv")
    assert (crocs.frame.shape, len(set(crocs.species)), len(crocs.numeric)) == ((110, 10), 21, 7)
    assert crocs.frame["Trunk length (C3-D15)"].isna().sum() == 55
    lizards = TableReader().read(folder / "Morphometry.csv")
    assert (lizards.frame.shape, lizards.frame.count().min()) == ((60, 11), 60)
    assert lizards.frame.Location[0] == "Llívia"
    assert lizards.frame.BCI.min() < 0
    with pytest.raises(InputError, match="--columns"):
        TableReader().read(folder / "MOMv3.3.txt")
    names = ["continent", "status", "order", "family", "genus", "species", "log", "mass", "refs"]
    table = TableReader(columns=names).read(folder / "MOMv3.3.txt")
    [tree] = NexusReader().read(folder / "4705sp.tree")
    assert (tree.locate(set(table.species)) >= 0).sum() == 2804
    mammals = table.frame
    assert mammals.shape == (5731, 9)
    assert mammals.isna().sum()[["mass", "family", "refs"]].tolist() == [1372, 10, 1377]
    assert (mammals.continent == "NA").sum() == 779
    avonet = TableReader().read(shared / "traits" / "avonet-specimens" / "traits.csv")
    assert any("0.1 in wing" in finding for finding in avonet.findings)
