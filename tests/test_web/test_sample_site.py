"""The site that `demo --serve` shows."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.servers.processes import free_port
from tests.support.command import Command
from tests.test_web.console import assert_fits, drawn, go


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    """The links to the console and to a sample page."""
    line = Command(tmp_path_factory.mktemp("demo")).line("demo", "--serve", "--port", free_port())
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as demo:
        try:
            links = (found[0] for text in demo.stdout if (found := re.search(r"http://\S+", text)))
            yield next(links), next(links)
        finally:
            demo.terminate()


def test_its_console_opens_with_finishes_and_links_to_report(printed, page):
    page.goto(printed[0])
    expect(page.get_by_role("heading", name="Newest")).to_be_visible()
    assert "token" not in page.url
    go(page, "reports?name=views")
    expect(page.locator(".figure").last).to_contain_text(re.compile(r"Finish rate[2-7]\d\.\d%"))
    go(page, "reports?name=links")
    expect(page.get_by_role("heading", level=2)).to_have_text(re.compile(r"links to \(1?\d\)"))


def test_its_root_leads_to_a_sample_that_works_on_a_phone_and_by_keyboard(printed, phone):
    phone.goto(printed[0].partition("console")[0])
    expect(phone).to_have_url(printed[1])
    expect(phone.get_by_role("link")).to_have_count(7)
    assert_fits(phone)
    title = phone.get_by_role("link").first.inner_text()
    phone.keyboard.press("Tab")
    phone.keyboard.press("Enter")
    expect(phone.get_by_role("heading", level=1)).to_have_text(title)


def test_its_console_can_train(printed, page):
    page.goto(printed[0])
    drawn(page)
    go(page, "health")
    page.get_by_role("button", name="Train now").click()
    # The time of its start comes with the page's next look at the server. It ends with the demo.
    expect(page.get_by_text("A training is running, since")).to_be_visible(timeout=20_000)
