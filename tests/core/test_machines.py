"""Machines that are set up otherwise than a developer's."""

import os
import subprocess
import sys

import attrs
import matplotlib
import pandas as pd
import pytest

import traitwise
from traitwise.report import Plot, Report, Section, panels, svg_text, themed


def test_output_survives_a_windows_code_page(tmp_path):
    (tmp_path / "table.csv").write_text("species,δ13C\nAus bus,-21.5\nAus cus,-20\n", "utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "traitwise", "check", tmp_path / "table.csv"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"13C" in done.stdout


def test_a_users_matplotlib_settings_change_no_figure():
    def draw():
        with themed():
            figure, [axes] = panels()
            axes.plot([1, 2], label="bite_force")
            axes.legend()
            return svg_text(figure)

    with matplotlib.rc_context({"text.usetex": True, "lines.linewidth": 9, "axes.grid": True}):
        theirs = draw()
        assert matplotlib.rcParams["lines.linewidth"] == 9
    assert theirs == draw()


@pytest.mark.parametrize(
    "broken",
    [
        {"make_report": lambda: 1 / 0},
        {"make_report": lambda: Report("", [Section("", [Plot("bad", object(), "")])], "")},
        {"files": {"figures/bad.gif": lambda path: 1 / 0}},
    ],
)
def test_a_failure_in_drawing_never_costs_the_tables(broken, tmp_path):
    table = pd.DataFrame({"a": [1.0, 3, 2, 5, 4, 7], "b": [2.0, 3, 1, 6, 5, 6]})
    blocks = pd.DataFrame({"trait": ["a", "b"], "block": ["A", "B"]})
    result = traitwise.integrate(table, blocks=blocks, permutations=19)
    with pytest.warns(RuntimeWarning, match="could not be drawn"):
        attrs.evolve(result, **broken).save(tmp_path / "out")
    assert len(pd.read_csv(tmp_path / "out" / "pairs.csv")) == 1
    assert "<html" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_mac_without_openmp_is_told_what_to_install(tmp_path, monkeypatch):
    booster = traitwise.Registry.installed().choose("regressor", "lightgbm").build()
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(traitwise.InputError, match="brew install libomp"):
        booster.fit([[1.0], [2.0]], [1.0, 2.0])
