"""The site that `demo --serve` shows."""

from playwright.sync_api import expect

from tests.servers.processes import free_port
from tests.support.command import Server


def test_its_root_leads_to_a_sample_that_works_on_a_phone_and_by_keyboard(command, page):
    port = free_port()
    with Server(command.folder, command.line("demo", "--serve", "--port", port), port) as server:
        page.set_viewport_size({"width": 375, "height": 700})
        page.goto(str(server.stranger.base_url))
        expect(page.get_by_role("link")).to_have_count(7)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        title = page.get_by_role("link").first.inner_text()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
