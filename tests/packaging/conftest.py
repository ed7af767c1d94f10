import os
import shutil
import subprocess
import sysconfig
import venv

import pytest


class Shell:
    """Runs commands in a scratch folder, with a virtual environment first on the PATH."""

    def __init__(self, folder, environment):
        self.folder, self.environment = folder, environment

    def __call__(self, command, status=0):
        path = f"{self.environment / 'bin'}{os.pathsep}{os.environ['PATH']}"
        variables = os.environ | {"PATH": path, "PYTHONPATH": ""}
        done = subprocess.run(
            ["bash", "-ec", command], cwd=self.folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == status, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
        return done.stdout


@pytest.fixture
def shell(tmp_path, tmp_path_factory):
    """It sees every installed package, but what it installs is its own."""
    environment = tmp_path_factory.mktemp("overlay")
    venv.create(environment, symlinks=True)
    [packages] = environment.glob("lib/*/site-packages")
    outer = sysconfig.get_path("purelib")
    (packages / "outer.pth").write_text(f"import site; site.addsitedir({outer!r})\n")
    for tool in ("pip", "pytest", "traitwise"):
        script = environment / "bin" / tool
        script.write_text(f'#!/bin/sh\nexec "{environment}/bin/python" -P -m {tool} "$@"\n')
        script.chmod(0o755)
    return Shell(tmp_path, environment)


@pytest.fixture
def bare_shell(tmp_path, tmp_path_factory):
    """It has pip and nothing else."""
    environment = tmp_path_factory.mktemp("bare")
    venv.create(environment, symlinks=True, with_pip=True)
    return Shell(tmp_path, environment)


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, timeout=180_000)
