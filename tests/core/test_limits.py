"""Each refusal, in a process whose time and memory are capped."""

import io
import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from traitwise import LIMITS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
from traitwise.cli import main
for name in sys.argv[1:]:
    print(main(["check", name]), flush=True)
"""


def archive(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in parts.items():
            file.writestr(name, data)


def workbook(path, rows, **extra):
    """A workbook whose one sheet has this XML for its rows."""
    openpyxl.Workbook().save(empty := io.BytesIO())
    with zipfile.ZipFile(empty) as file:
        parts = {name: file.read(name) for name in file.namelist()}
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    archive(path, parts | {f"xl/{name}.xml": text for name, text in extra.items()})


def sparse(path):
    with path.open("wb") as file:
        file.truncate(LIMITS.file_bytes + 1)


def text(make):
    return lambda path: path.write_text(make())


FAR = '<row><c r="A1"><v>1</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>'
REPEATS = "".join(f'<row><c r="A{row}" t="s"><v>0</v></c></row>' for row in range(1, 5000))
LONG = f"<sst><si><t>{'x' * 2**20}</t></si></sst>"
REFUSALS = {
    "huge.csv": (sparse, "larger than the limit"),
    "pipe.csv": (lambda path: os.mkfifo(path), "pipe or device"),
    "cells.csv": (text(lambda: ("1," * 99 + "1\n") * 260_000), "past the limit"),
    "wide.csv": (text(lambda: ("1," * 30_000 + "\n") * 2), "past the limit"),
    "ragged.csv": (text(lambda: "a,b\n" * 99_000 + "," * 19_000), "past the limit"),
    "quote.csv": (text(lambda: 'a,b\n1,"' + "x\n" * 10**6), "quotation mark"),
    "nodes.nwk": (text(lambda: "(" * 10**7), "the limit"),
    "comments.nwk": (text(lambda: "(A:1," + "[" * 10**6), "not closed"),
    "quotes.nex": (text(lambda: "#NEXUS\n" + "tree [" * 10**5), "not closed"),
    "far.xlsx": (lambda path: workbook(path, FAR), "past the limit"),
    "shared.xlsx": (lambda path: workbook(path, REPEATS, sharedStrings=LONG), "past the limit"),
    "bomb.xlsx": (lambda path: workbook(path, " " * 2**26), "expand past the limit"),
    "bomb.traitwise": (lambda path: archive(path, {"model.json": " " * 2**27}), "expand past"),
    "deep.traitwise": (lambda path: archive(path, {"model.json": "[" * 10**6}), "damaged"),
    "huge.toml": (text(lambda: "#" * 2**21), "larger than the limit"),
    "deep.toml": (text(lambda: "a = " + "[" * 10**5), "too deeply"),
    "dotted.toml": (text(lambda: "a." * 10**5 + "a = 1"), "the limit"),
}


def test_each_refusal_is_quick_and_small(tmp_path):
    for name, (write, _) in REFUSALS.items():
        write(tmp_path / name)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *REFUSALS], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == ["2"] * len(REFUSALS), done.stderr[-2000:]
    for line, (name, (_, message)) in zip(done.stderr.splitlines(), REFUSALS.items(), strict=True):
        assert name in line
        assert message in line
