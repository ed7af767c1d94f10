import os
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.benchmarks.harness import RSCRIPT, has_r
from tests.support.project import ROOT

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w-]+\.(?:py|toml))\n")


def steps(text):
    """A page's examples as one Python program, so that its blocks share their variables."""
    for language, code in FENCE.findall(text):
        if named := FILE_NAME.match(code):
            yield f"__import__('pathlib').Path({named[1]!r}).write_text({code!r})"
        elif language == "sh":
            yield f"__import__('subprocess').run(['bash', '-exc', {code!r}], check=True)"
        elif language == "python":
            yield code


PAGES = [p for p in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")] if any(steps(p.read_text()))]
RELEASED = "7d075f4"


def git(*arguments):
    return subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True, text=True).stdout


def released_pages():
    """None in a copy without its history."""
    found = git("grep", "-lE", "^```(sh|python)", RELEASED, "--", "README.md", "docs")
    return found.split()


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_run(page, shell, tmp_path_factory):
    program = tmp_path_factory.mktemp("page") / "examples.py"
    program.write_text("\n".join(steps(page.read_text())))
    shell(f"python '{program}'")


@pytest.mark.parametrize("page", released_pages())
def test_the_released_examples_still_run(page, shell, tmp_path_factory):
    program = tmp_path_factory.mktemp("page") / "examples.py"
    program.write_text("\n".join(steps(git("show", page))))
    shell(f"python '{program}'")


def test_the_site_builds_with_its_references_and_no_broken_link(shell):
    pytest.importorskip("mkdocs")
    shell(f"python -m mkdocs build --config-file '{ROOT}/mkdocs.yml' --site-dir \"$PWD/site\"")
    expected = {"components": "phylo-buffer", "commands": "--scheduler", "api": "assert_contract"}
    for page, word in expected.items():
        assert word in (shell.folder / "site" / "reference" / f"{page}.html").read_text()


def test_the_citation_is_of_this_version():
    assert f"\nversion: {version('traitwise')}\n" in (ROOT / "CITATION.cff").read_text()


def test_the_example_in_r_runs(tmp_path):
    if not has_r("ape", "reticulate"):
        pytest.skip("R, with ape and reticulate, is absent")
    blocks = FENCE.findall((ROOT / "docs" / "using-from-r.md").read_text())
    checks = """
        stopifnot(is.data.frame(filled), !anyNA(filled$bite), all(filled$clutch > 0))
        stopifnot(lizards$bite[-(1:10)] == filled$bite[-(1:10)], abs(slope - 2) < 0.5)
        stopifnot(all.equal(back, tree))
    """
    program = [code for language, code in blocks if language == "r"]
    (tmp_path / "example.R").write_text("\n".join([*program, checks]))
    variables = os.environ | {"RETICULATE_PYTHON": sys.executable}
    subprocess.run([RSCRIPT, "example.R"], cwd=tmp_path, env=variables, check=True)
