import sys

import pytest

from tests.support.project import DEMOS, ROOT

pytest.importorskip("uv")
UV = f"'{sys.executable}' -m uv"


def assert_every_demo_runs(shell, prefix):
    place = shell("python -c 'import traitwise; print(traitwise.__file__)'")
    assert place.startswith(str(shell.environment))
    assert "Failed to load" not in shell("traitwise plugins")
    for demo in DEMOS:
        shell(f"traitwise demo {demo} --out {prefix}-{demo}")
        page = (shell.folder / f"{prefix}-{demo}" / "report.html").read_text()
        assert "could not be drawn" not in page


@pytest.mark.timeout(2400)
def test_the_wheel_runs_every_demo_and_a_git_install_works(bare_shell):
    """They share one new environment, as their dependencies are the same and slow to install."""
    shell = bare_shell
    shell(f"pip wheel --no-deps --wheel-dir dist '{ROOT}'")
    shell("pip install --no-compile dist/traitwise-*.whl")
    assert_every_demo_runs(shell, "wheel")
    shell("traitwise plugins new from-wheel --role regressor")
    shell("traitwise plugins check preset")
    shell(f"pip uninstall --yes traitwise; pip install --no-compile 'git+{ROOT.as_uri()}'")
    shell("traitwise demo")


@pytest.mark.timeout(2400)
def test_the_lowest_declared_versions_run_every_demo(bare_shell):
    python = bare_shell.environment / "bin" / "python"
    bare_shell(f"{UV} pip install --python '{python}' --resolution lowest-direct '{ROOT}'")
    assert_every_demo_runs(bare_shell, "lowest")


@pytest.mark.parametrize(
    ("platform", "newest_python"),
    [
        ("x86_64-pc-windows-msvc", "3.15"),
        ("aarch64-apple-darwin", "3.15"),
        ("x86_64-apple-darwin", "3.13"),
        ("x86_64-manylinux_2_28", "3.15"),
    ],
)
def test_everything_comes_as_a_wheel(shell, platform, newest_python):
    """pip takes the newest versions whether or not they have wheels, so those must."""
    for python in ("3.11", newest_python):
        resolve = (
            f"{UV} pip compile '{ROOT}/pyproject.toml' --no-header --no-annotate "
            f"--python-platform {platform} --python-version {python}"
        )
        assert shell(f"{resolve} --only-binary :all:") == shell(resolve)
