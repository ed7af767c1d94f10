import pytest

from tests.support.project import DEMOS, ROOT


@pytest.mark.timeout(2400)
def test_the_wheel_and_a_git_install_run_every_demo(bare_shell):
    """They share one new environment, as their dependencies are the same and slow to install."""
    shell = bare_shell
    shell(f"pip wheel --no-deps --wheel-dir dist '{ROOT}'")
    for source, name in [("dist/traitwise-*.whl", "wheel"), (f"'git+{ROOT.as_uri()}'", "git")]:
        shell(f"pip install --no-compile {source}")
        place = shell("python -c 'import traitwise; print(traitwise.__file__)'")
        assert place.startswith(str(shell.environment))
        assert "Failed to load" not in shell("traitwise plugins")
        for demo in DEMOS:
            shell(f"traitwise demo {demo} --out {name}-{demo}")
            assert (shell.folder / f"{name}-{demo}" / "report.html").stat().st_size
        shell(f"traitwise plugins new from-{name} --role regressor")
        shell("traitwise plugins check preset")
        shell("pip uninstall --yes traitwise")
