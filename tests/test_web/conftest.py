import pytest
from playwright.sync_api import sync_playwright

from tests.servers.chromium import launch_options
from tests.servers.install import TOOLS
from tests.support.command import BROWSER


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**launch_options(TOOLS))


@pytest.fixture
def page(browser):
    """It fails the test when a script throws, or markup in a title runs."""
    page, faults = browser.new_page(user_agent=BROWSER["user-agent"]), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert faults == []
