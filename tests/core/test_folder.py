import errno
import itertools
import os
import signal
from pathlib import Path

import pytest
import tomli_w

from traitwise import InputError
from traitwise.report.folder import EARLIER, publish, sha256, text_writer

FIRST = {"a.csv": "1", "stale.csv": "1", "figures/a.svg": "1"}
SECOND = {"a.csv": "2", "b.csv": "2", "figures/a.svg": "2"}


def save(out, files, overwrite=False, inputs=(), **more):
    def study_file(path):
        outputs = {name: sha256(path.parent / name) for name in files}
        path.write_text(tomli_w.dumps({"outputs": outputs}))

    writers = {name: text_writer(text) for name, text in files.items()}
    publish(out, writers | more | {"study.toml": study_file}, overwrite, inputs)


def content(folder):
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    return {n: p.read_text() for n, p in files.items() if n != "study.toml" and n[0] != "."}


@pytest.fixture
def out(tmp_path):
    save(tmp_path / "deep" / "out", FIRST)
    return tmp_path / "deep" / "out"


def test_an_earlier_result_is_replaced_only_on_request_and_other_files_stay(out):
    (out / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        save(out, SECOND)
    save(out, SECOND, overwrite=True)
    assert content(out) == SECOND | {"thesis.txt": "mine"}
    assert not list(out.glob(".*"))


def test_a_study_file_cannot_get_other_files_removed(out):
    (out / "stale.csv").write_text("edited since")
    (outside := out.parent / "outside.txt").write_text("mine")
    listed = dict.fromkeys(["stale.csv", "../outside.txt", str(outside), "\0"], sha256(outside))
    (out / "study.toml").write_text(tomli_w.dumps({"outputs": listed}))
    save(out, {"b.csv": "2"}, overwrite=True)
    assert (content(out)["stale.csv"], outside.read_text()) == ("edited since", "mine")


def test_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("input")
    with pytest.raises(InputError, match=r"would replace a\.csv"):
        save(Path(), FIRST, overwrite=True, inputs=[Path("a.csv")])
    save(Path(), {"b.csv": "2"}, inputs=[Path("a.csv")])
    assert content(Path.cwd()) == {"a.csv": "input", "b.csv": "2"}
    Path("study.toml").write_text('study = "predict"  # written by hand')
    with pytest.raises(InputError, match="would replace your"):
        save(Path(), {"b.csv": "3"}, overwrite=True)


def test_nothing_is_written_outside_or_through_a_link(tmp_path):
    out, elsewhere = tmp_path / "out", tmp_path / "elsewhere"
    out.mkdir()
    elsewhere.mkdir()
    (out / "figures").symlink_to(elsewhere)
    (out / "a.csv").symlink_to(elsewhere / "a.csv")
    for name in ("figures/a.svg", "a.csv", "../a.csv", str(elsewhere / "b.csv")):
        with pytest.raises(InputError, match="outside"):
            save(out, {name: "x"}, overwrite=True)
    assert content(tmp_path) == {}
    (tmp_path / "link").symlink_to(elsewhere)
    save(tmp_path / "link", FIRST)
    assert content(elsewhere) == FIRST


def test_a_full_disk_leaves_the_earlier_result_and_nothing_else(out):
    def full(path):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = sorted(out.parent.rglob("*"))
    for folder in (out, out.parent / "new" / "out"):
        with pytest.raises(OSError, match=r"No space.*out.big"):
            save(folder, SECOND, overwrite=True, big=full)
    assert (content(out), sorted(out.parent.rglob("*"))) == (FIRST, before)


def stop_at(step, patch, stop):
    """Call `stop` just before the given change to a folder."""
    steps = itertools.count()

    def counted(function):
        return lambda *a, **k: stop() if next(steps) == step else function(*a, **k)

    for name in ("rename", "unlink"):
        patch.setattr(Path, name, counted(getattr(Path, name)))


STEPS = range(10)


@pytest.mark.parametrize("step", STEPS[:-1])
def test_an_interrupt_at_any_step_restores_the_earlier_result(out, monkeypatch, step):
    stop_at(step, monkeypatch, lambda: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(KeyboardInterrupt):
        save(out, SECOND, overwrite=True)
    assert content(out) == FIRST
    assert (out / "study.toml").exists()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("step", STEPS)
def test_a_kill_at_any_step_leaves_the_earlier_result_whole(out, monkeypatch, step):
    if not (child := os.fork()):
        try:
            stop_at(step, monkeypatch, lambda: os.kill(os.getpid(), signal.SIGKILL))
            save(out, SECOND, overwrite=True)
        finally:
            os._exit(0)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    kept = out / EARLIER if step else out
    assert content(kept) == FIRST
    assert (kept / "study.toml").exists()
    if step:
        with pytest.raises(InputError, match=EARLIER):
            save(out, SECOND, overwrite=True)


def test_an_earlier_result_that_is_the_input_keeps_its_other_files(out):
    save(out, SECOND, overwrite=True, inputs=[out])
    assert content(out) == FIRST | SECOND


@pytest.mark.parametrize("name", ["a.csv", "b.csv"], ids=["edited", "never-ours"])
def test_a_file_of_the_users_is_never_replaced(out, name):
    (out / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name}.*made or edited"):
        save(out, SECOND, overwrite=True)
    assert content(out) == FIRST | {name: "mine"}


def test_an_edited_study_file_is_kept(out):
    edited = (out / "study.toml").read_text() + "# my notes"
    (out / "study.toml").write_text(edited)
    for _ in range(2):
        save(out, SECOND, overwrite=True)
        assert content(out) == SECOND | {"study-edited-1.toml": edited}
