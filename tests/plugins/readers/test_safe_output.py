"""A hostile table through a whole study."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lxml import etree, html

MARKUP = "<script>alert(1)</script>$\\x$&"
TARGET = f"=mass{MARKUP}"
COMMAND = ["predict", "table.csv", "--model", "ols", "--jobs", "1", "--out", "out"]


@pytest.fixture
def table(cli):
    rng = np.random.default_rng(0)
    size = rng.uniform(1, 2, 40)
    frame = pd.DataFrame(
        {
            "species": [f"@Aus {MARKUP}", "-Bus bus", "+Cus ü", "Dus dus"] * 10,
            "id": [f"{row:03}" for row in range(40)],
            "notes": ["=1+1", MARKUP] * 20,
            "tilt": rng.normal(size=40),
            "svl": size,
            TARGET: np.where(np.arange(40) % 5, size**3 * rng.uniform(0.9, 1.1, 40), np.nan),
        }
    )
    frame.to_csv("table.csv", index=False)
    return frame


def test_users_text_stays_text_and_measured_cells_are_unchanged(cli, table):
    assert cli(*COMMAND)[0] == 0
    page = html.parse("out/report.html").getroot()
    assert MARKUP in page.text_content()
    assert not any("alert(1)" in (script.text or "") for script in page.iter("script"))
    for figure in Path("out/figures").iterdir():
        assert not list(etree.parse(figure).iter("{*}script"))
    for path in Path("out").glob("*.csv"):
        cells = [
            cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row
        ]
        assert all(np.isfinite(float(cell)) for cell in cells if cell.startswith(tuple("=@+-")))
    filled = pd.read_csv(
        "out/filled.csv", dtype={"id": str}, converters={"tilt": float, "svl": float}
    )
    assert filled[["id", "tilt", "svl"]].equals(table[["id", "tilt", "svl"]])
    measured = table[TARGET].dropna()
    written = pd.read_csv("out/filled.csv", dtype=str)[f"'{TARGET}"]
    assert list(map(float, written[measured.index])) == measured.tolist()


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
def test_a_write_that_fails_leaves_the_earlier_result(cli, table):
    assert cli(*COMMAND)[0] == 0
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    script = (
        "import resource, sys; from traitwise.cli import main\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)); sys.exit(main())"
    )
    again = [sys.executable, "-B", "-c", script, *COMMAND, "--seed", "1", "--overwrite"]
    done = subprocess.run(again, capture_output=True, text=True)
    assert done.returncode == 2
    assert "nothing was saved" in done.stderr
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before
