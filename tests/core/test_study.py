"""One options class serves the command, the Python call and the study file."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import traitwise
from traitwise import Options
from traitwise.registry import Registry
from traitwise.report import Report
from traitwise.study_file import Provenance

PLUGIN = """
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import attrs
import pandas as pd

from traitwise import Component, Options, Result, Study, TraitTable, hookimpl, option
from traitwise.report import Plot, Report, Section, Table, panels, themed


@attrs.frozen
class CountOptions(Options):
    table: Annotated[option.Source, option.File("A table.", positional=True)]
    times: Annotated[int, option.Integer("A factor.", 1, 9)] = 1
    names: Annotated[Sequence[str], option.Names("Some names.")] = ()


def count(options, context):
    rows = len(context.read(TraitTable, options.table).frame) * options.times
    table = pd.DataFrame({"name": options.names})

    def report():
        with themed():
            figure, [axes] = panels()
            axes.set_title(" ".join(options.names))
        return Report("Count", [Section("Rows", [Table(table), Plot("rows", figure, "")])], "")

    return Result({"names": table}, {"rows": rows}, [f"{rows} rows of {options.names}"], report)


@hookimpl
def traitwise_studies():
    return [Study("count", "Count rows.", count, "A citation.", options=CountOptions)]


@hookimpl
def traitwise_presets():
    return [Component("thrice", "", lambda: Path(__file__).with_name("thrice.toml"))]
"""


@pytest.fixture
def count(cli, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "thrice.toml").write_text("[options]\ntimes = 3\nnames = ['a']")
    (tmp_path / "t.csv").write_text("x,y\n1,2\n3,4\n")
    return lambda *arguments: cli("count", "t.csv", "--plugin", "mine.py", *arguments)


def rows(folder):
    return json.loads(Path(folder, "summary.json").read_text())["rows"]


def test_command_study_file_and_python_agree(count, cli):
    assert count("--times", 2, "--names", "a, b", "--out", "first")[0] == 0
    assert cli("run", "first/study.toml", "--plugin", "mine.py", "--out", "second")[0] == 0
    result = traitwise.run("second/study.toml", plugin="mine.py")
    assert rows("first") == rows("second") == result.summary["rows"] == 4
    assert result.names.equals(pd.read_csv("first/names.csv"))
    assert "iframe" in result._repr_html_()


def test_given_options_win_over_a_preset_and_a_study_file(count, cli):
    count("--preset", "thrice", "--out", "preset")
    count("--preset", "thrice", "--times", 1, "--out", "given")
    cli("run", "preset/study.toml", "--plugin", "mine.py", "--times", 5, "--out", "again")
    assert [rows(folder) for folder in ("preset", "given", "again")] == [6, 2, 10]


def test_a_changed_input_is_pointed_out(count):
    count("--out", "first")
    Path("t.csv").write_text("x,y\n1,2\n3,5\n")
    assert "t.csv" in traitwise.run("first/study.toml", plugin="mine.py").summary["findings"][0]


def test_without_out_no_earlier_result_is_touched(count):
    count()
    count("--times", 2)
    assert (rows("traitwise-count"), rows("traitwise-count-2")) == (2, 4)


def test_users_text_stays_text(count):
    assert count("--names", "<b>$x^$</b>", "--out", "out")[0] == 0
    page, figure = (Path("out", name).read_text() for name in ("report.html", "figures/rows.svg"))
    assert "<b>" not in page and "&lt;b&gt;$x^$" in figure and "A citation." in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--times", "10"], "--times: the most allowed is 9"),
        (["--times", "1.5"], "whole number"),
        (["--times", "1", "--times", "2"], "only once"),
        (["--time", "1"], "did you mean '--times'"),
        (["extra.csv"], "'extra.csv' was not expected"),
        (["--out", "t.csv"], "not a folder"),
    ],
)
def test_bad_options(count, arguments, message):
    status, _, error = count(*arguments)
    assert status == 2 and message in error


@pytest.mark.parametrize("arguments", [["--help"], ["plugins"], ["predict", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "traitwise", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pluggy" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "numba", "xgboost", "lightgbm", "catboost"}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_large_table_is_saved_whole_and_in_order(tmp_path, jobs):
    table = pd.DataFrame({"n": range(150_000)}).assign(third=lambda t: t["n"] / 3, note="")
    table.loc[149_999, "note"] = "é"
    tables = {"large": table, "empty": table[:0]}
    options = Options(jobs=jobs)
    provenance = Provenance("made", options, {}, [], [], False)
    result = traitwise.Result(tables, {}, [], lambda: Report("Made", [], ""), {}, provenance)
    context = traitwise.Context(options, Registry.installed())
    with context.cleanup:
        result.save(tmp_path, context=context)
    assert (tmp_path / "large.csv").read_text("utf-8-sig") == traitwise.csv_text(table)
    assert (tmp_path / "empty.csv").read_text() == "n,third,note\n"
