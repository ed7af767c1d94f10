import pandas as pd
import pytest

import traitwise
from tests.support.project import DEMOS
from traitwise.report import Plot, Report, Section, Table
from traitwise.study_file import Provenance

#: For the demos that save a model, the input to apply it to.
APPLIED_TO = {"predict": "simulated_lizards.csv", "assign": "museum.tps"}
PATIENCE_MS = 180_000


def operate(control):
    if control.evaluate("element => element.tagName") == "SELECT":
        control.select_option(index=control.evaluate("s => (s.selectedIndex + 1) % s.length"))
    elif control.get_attribute("type") == "range":
        control.press("Home" if control.evaluate("e => e.value != e.min") else "End")
        control.blur()
    else:
        control.click()


def assert_works(browser, report):
    address, problems, page = report.as_uri(), [], browser.new_page(offline=True)
    page.set_default_timeout(PATIENCE_MS)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda r: r.url.startswith(("data:", address)) or problems.append(r.url))
    page.goto(address)
    assert page.locator("h1").inner_text()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")

    def picture():
        """The controls and their read-outs are masked, so only what they control can differ."""
        return page.screenshot(full_page=True, mask=[controls, page.locator("output")])

    controls = page.locator("input, select, button, summary")
    # Every long table has the same controls, which have a test of their own.
    for control in page.locator(
        "input:not([type=search]), select, :not(th) > button, summary"
    ).all():
        page.reload()
        before = picture()
        operate(control)
        # A screenshot waits for the next frame, so there is no need to sleep.
        assert picture() != before, control.evaluate("element => element.outerHTML")
    assert not problems
    page.close()


@pytest.mark.parametrize("demo", DEMOS)
def test_a_report_works_offline(demo, browser, cli, tmp_path):
    assert cli("demo", demo, "--out", "out")[0] == 0
    assert_works(browser, tmp_path / "out" / "report.html")
    page = (tmp_path / "out" / "report.html").read_text()
    assert "could not be drawn" not in page
    assert "<img" in page or demo == "apply"  # Its report is a table.
    if demo in APPLIED_TO:
        new = f"out/inputs/{APPLIED_TO[demo]}"
        assert cli("apply", "out/model.traitwise", new, "--out", "applied")[0] == 0
        assert_works(browser, tmp_path / "applied" / "report.html")


def test_long_tables_sort_and_search_and_figures_download(browser, tmp_path):
    frame = pd.DataFrame(
        {"species": [f"Aus_{n}" for n in range(12)], "mass": [None, *range(5, -6, -1)]}
    )
    drawing = Plot("dot", '<svg xmlns="http://www.w3.org/2000/svg"/>', "A dot.")
    report = Report("Title", [Section("All", [Table(frame), drawing])], "")
    provenance = Provenance("demo", traitwise.Options(), {}, [], [])
    traitwise.Result({}, {}, [], lambda: report, provenance=provenance).save(tmp_path / "out")
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "out" / "report.html").as_uri())
    names = page.locator("tbody tr:visible td:first-child")
    page.get_by_role("button", name="mass").click()
    assert names.all_inner_texts() == [f"Aus_{n}" for n in range(11, -1, -1)]
    page.get_by_role("searchbox").fill("aus 11")
    assert names.all_inner_texts() == ["Aus_11"]
    with page.expect_download() as download:
        page.get_by_text("Download SVG").click()
    assert download.value.path().read_text() == drawing.figure


@pytest.mark.parametrize(
    "fault",
    [
        "<script>absent()</script>",
        "<script>console.error('no')</script>",
        "<link rel=stylesheet href=style.css>",
        "<input type=range oninput='now.value = value'><output id=now style='flex: 1'></output>",
    ],
)
def test_a_faulty_page_is_caught(fault, browser, tmp_path):
    (tmp_path / "style.css").touch()
    (tmp_path / "report.html").write_text(f"<h1>Faulty</h1><p style='display: flex'>{fault}</p>")
    with pytest.raises(AssertionError):
        assert_works(browser, tmp_path / "report.html")
