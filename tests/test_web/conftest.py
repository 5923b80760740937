import pytest
from playwright.sync_api import sync_playwright

from tests.servers.chromium import launch_options
from tests.servers.install import TOOLS
from tests.support.command import BROWSER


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
