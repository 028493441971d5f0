import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens markup from a file. The test fails if the page complains or asks for anything else."""
    page = browser.new_page(viewport={"width": 1360, "height": 900}, offline=True)
    file, faults = tmp_path / "page.html", []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda sent: sent.url == file.as_uri() or faults.append(sent.url))

    def open_page(markup):
        file.write_text(markup, encoding="utf-8-sig")
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert not faults
