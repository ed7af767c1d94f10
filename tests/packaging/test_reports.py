import shutil

import pytest

from tests.support.project import DEMOS, STUDIES
from traitwise.testing import assert_contract


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("study", [study.name for study in STUDIES])
def test_a_study_keeps_its_contract(study):
    assert_contract("study", study)


def operate(control):
    if control.evaluate("element => element.tagName") == "SELECT":
        control.select_option(index=control.evaluate("s => (s.selectedIndex + 1) % s.length"))
    elif control.get_attribute("type") == "range":
        middle = "e => { e.value = +e.min + (e.value - e.min < (e.max - e.min) / 2 ? 0.9 : 0.1) * "
        middle += "(e.max - e.min); e.dispatchEvent(new Event('input', {bubbles: true})) }"
        control.evaluate(middle)
    else:
        control.click()


@pytest.mark.parametrize("demo", DEMOS)
def test_a_report_works_offline(demo, browser, cli, tmp_path):
    assert cli("demo", demo, "--out", "out")[0] == 0
    address, problems = (tmp_path / "out" / "report.html").as_uri(), []
    page = browser.new_page(offline=True)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on(
        "request", lambda r: r.url == address or r.url.startswith("data:") or problems.append(r.url)
    )
    page.goto(address)
    assert page.locator("h1").inner_text()
    assert page.evaluate(
        "document.images.length && [...document.images].every(i => i.naturalWidth)"
    )

    # The controls are masked, so a change must show in what they control.
    controls = page.locator("input, select, button, summary")

    def picture():
        return page.screenshot(full_page=True, mask=[controls])

    for number in range(controls.count()):
        page.reload()
        before = picture()
        operate(controls.nth(number))
        page.wait_for_timeout(300)
        assert picture() != before, controls.nth(number).evaluate("element => element.outerHTML")
    assert not problems
