"""The app in a browser, from a user's files to the download."""

import tomllib
import zipfile
from pathlib import Path

import pytest

import traitwise
from tests.support import slow_plugin
from tests.support.app import running_app
from tests.support.project import DEMOS
from traitwise import option
from traitwise.options import declared
from traitwise.study import find_study

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=180_000)
SAVED = Path(__file__).parents[1] / "fixtures" / "released"


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(), []
    page.set_default_timeout(60_000)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on(
        "request", lambda r: r.url.startswith(("data:", "http://127.0.0.1:")) or problems.append(r)
    )
    yield page
    page.close()
    assert not problems


@pytest.fixture
def home(page, tmp_path):
    with running_app("--folder", tmp_path / "app") as address:
        page.goto(address)
        yield page
        page.goto("about:blank")


def add(page, *files):
    page.locator("#choose-files").set_input_files(files)
    for file in files:
        expect(page.get_by_role("heading", name=file.name, exact=True)).to_be_visible()


def open_study(page, name):
    page.locator(".studies").get_by_role("link", name=name, exact=True).click()
    expect(page.locator("#equivalent-command")).to_contain_text(f"traitwise {name}")


def fill(page, name, value):
    """Set an option through whichever control the form has for it."""
    page.locator(".more").evaluate("details => details.open = true")
    field = page.locator(f".field[data-name={name}]")
    many = value if isinstance(value, list | tuple) else [value]
    texts = [each.name if isinstance(each, Path) else str(each) for each in many]
    widget = field.get_attribute("data-widget")
    if widget == "flag":
        field.locator("input").set_checked(value)
    elif widget == "text":
        is_list = field.locator("textarea").count()
        field.locator("input, textarea").fill(("\n" if is_list else ",").join(texts))
    elif widget == "component":
        for box in field.locator("[type=checkbox]").all():
            box.uncheck()
        field.locator("details").evaluate("details => details.open = true")
        field.locator("textarea").fill("\n".join(texts))
    elif field.locator("select").count():
        field.locator("select").select_option(texts)
    else:
        for text in texts:
            field.get_by_role("checkbox", name=text, exact=True).check()
    page.keyboard.press("Tab")


def run(page):
    page.get_by_role("button", name="Run").click()


def downloaded(page):
    expect(page.frame_locator("iframe").locator("h1")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_text("Download everything").click()
    return zipfile.ZipFile(download.value.path())


@pytest.mark.parametrize("name", DEMOS)
def test_every_study_from_upload_to_download(home, name, tmp_path):
    study = find_study(traitwise.Registry.installed(), name)
    (inputs := tmp_path / "inputs").mkdir()
    given = traitwise.load(study.demo)(inputs, 0)
    given.pop("preset", None)  # It may name a file, so no page takes one.
    if files := list(inputs.iterdir()):
        add(home, *files)
    open_study(home, name)
    for field in declared(traitwise.load(study.options)):
        if (value := given.get(field.name)) is not None:
            is_list = isinstance(field.kind, option.Names)
            fill(home, field.name, field.kind.convert(value) if is_list else value)
    run(home)
    results = downloaded(home)
    recorded = tomllib.loads(results.read("results/study.toml").decode())
    assert recorded["study"] == name
    assert given.keys() <= recorded["options"].keys()
    assert {f"results/{file}" for file in recorded["outputs"]} <= set(results.namelist())


def test_a_method_picked_from_the_list_replaces_one_typed(home):
    open_study(home, "audit")
    fill(home, "model", "sm3(n_estimators=5)")
    expect(home.locator("#equivalent-command")).to_contain_text("sm3")
    home.locator("#model").select_option("sm1")
    expect(home.locator("#equivalent-command")).to_have_text("traitwise audit --model sm1")


def test_applying_an_uploaded_model(home):
    add(home, SAVED / "ridge.traitwise", SAVED / "new_lizards.csv")
    open_study(home, "apply")
    fill(home, "model", SAVED / "ridge.traitwise")
    fill(home, "table", SAVED / "new_lizards.csv")
    run(home)
    assert downloaded(home).read("results/predictions.csv").count(b"bite_force") == 3


def test_a_bad_file_a_mistake_and_an_unmatched_name(home, tmp_path):
    (bad := tmp_path / "bad.nwk").write_text("((a:1,b:1):1,c:2")
    table = tmp_path / "lizards.csv"
    table.write_text((SAVED / "lizards.csv").read_text().replace("Simulated_03", "Simulatd_03"))
    add(home, bad, table, SAVED / "tree.nwk")
    expect(home.locator(".file .mistake")).to_contain_text("bad.nwk")
    open_study(home, "predict")
    home.locator(".names").get_by_role("button", name="Simulated_03").click()
    home.get_by_role("button", name="Use these names").click()
    expect(home.locator(".names")).to_have_count(0)

    fill(home, "log", ["svl"])
    fill(home, "raw", ["svl"])
    run(home)
    expect(home.locator("#log-mistake")).to_contain_text("both “Log” and “Raw”")
    home.locator("#raw").get_by_role("checkbox", name="svl").uncheck()
    run(home)
    assert b"Simulatd" not in downloaded(home).read("results/species_means.csv")


def test_by_keyboard_from_a_demo_to_its_model(home):
    def tab_to(name):
        wanted = home.get_by_label(name).or_(home.get_by_role("link", name=name)).first
        expect(wanted).to_be_visible()
        for _ in range(60):
            home.keyboard.press("Tab")
            if wanted.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {name}")

    for name in ("Try predict on simulated data", "Use the model"):
        tab_to(name)
        home.keyboard.press("Enter")
    tab_to("svl")
    home.keyboard.type("55\n")
    expect(home.locator(".verdicts")).to_contain_text("90% interval")


def test_a_cancel_and_a_restart(page, tmp_path, monkeypatch):
    monkeypatch.setenv("FIT_LOG", str(tmp_path / "log"))
    monkeypatch.setenv("FIT_SECONDS", "1")
    arguments = ["--folder", tmp_path / "app", "--plugin", slow_plugin.__file__]
    with running_app(*arguments) as address:
        page.goto(address)
        add(page, SAVED / "lizards.csv")
        open_study(page, "compare")
        fill(page, "model", "slow")
        fill(page, "splitter", "random(folds=30)")
        run(page)
        expect(page.locator("#progress")).to_contain_text("expect about")
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator(".state")).to_have_text("cancelled")
        page.get_by_role("link", name="traitwise").click()
        page.get_by_role("button", name="Try integrate on simulated data").press("Enter")
        first = downloaded(page).read("results/pairs.csv")
    with running_app(*arguments) as address:
        page.goto(address)
        assert sorted(page.locator(".state").all_inner_texts()) == ["cancelled", "finished"]
        page.locator(".runs").get_by_role("link", name="integrate").click()
        assert downloaded(page).read("results/pairs.csv") == first


def test_a_scaffolded_study_appears_and_runs(page, shell):
    shell("traitwise plugins new my-study --role study; pip install -e ./my-study")
    python = shell.environment / "bin" / "python"
    with running_app("--folder", shell.folder / "app", python=python) as address:
        page.goto(address)
        add(page, SAVED / "lizards.csv", SAVED / "tree.nwk")
        open_study(page, "my-study")
        run(page)
        assert b"svl" in downloaded(page).read("results/signal.csv")


def test_a_model_is_a_form_that_fits_a_narrow_window(page):
    [expected] = traitwise.apply(SAVED / "auto.traitwise", set={"svl": 55}).verdicts
    page.set_viewport_size({"width": 340, "height": 700})
    with running_app(SAVED / "auto.traitwise") as address:
        page.goto(address)
        page.get_by_label("svl").fill("long")
        page.keyboard.press("Enter")
        expect(page.locator("[data-mistake=svl]")).to_contain_text("long")
        page.get_by_label("svl").fill("55")
        page.keyboard.press("Enter")
        expect(page.locator(".verdicts")).to_have_text(expected)
        page.locator("#pasted").fill("svl\tsex\n55\tmale\n70\tfemale")
        page.get_by_role("button", name="Estimate for all").click()
        expect(page.locator(".verdicts").last).to_contain_text("Row 2")
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
