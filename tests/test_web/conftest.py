import pytest
from playwright.sync_api import sync_playwright

from tests.servers.chromium import launch_options
from tests.servers.install import TOOLS
from tests.support.command import BROWSER, Command
from tests.test_web.console import PHONE


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        # Readers have the back/forward cache. Playwright turns it off, and so does the headless shell.
        yield playwright.chromium.launch(
            **launch_options(TOOLS),
            args=["--enable-bfcache"],
            ignore_default_args=["--disable-back-forward-cache"],
        )


@pytest.fixture
def page(browser):
    """It fails the test when a script throws, or markup in a title runs."""
    page, faults = browser.new_page(user_agent=BROWSER["user-agent"]), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def phone(page):
    page.set_viewport_size(PHONE)
    return page


@pytest.fixture(scope="module")
def console(request, tmp_path_factory):
    """One server for a test file, with the file's `SETTINGS` and `EVENTS`. Change only a test's own items."""
    command = Command(tmp_path_factory.mktemp("console"))
    command.configure(getattr(request.module, "SETTINGS", ""))
    with command.serve() as server:
        if events := getattr(request.module, "EVENTS", ()):
            server.send(*events)
        yield server
