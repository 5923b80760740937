"""The lists that the script shows, and what it reports."""

import gzip

import pytest
from playwright.sync_api import expect

from tests.servers.processes import wait_for
from tests.support.events import MARKUP
from tests.test_web.publisher import ASIDE, publishing


@pytest.fixture
def publisher(command):
    with publishing(command) as publisher:
        yield publisher


def test_a_link_is_shown_as_text_and_its_click_reaches_the_report(publisher, page):
    publisher.page("b")
    page.goto(publisher.page("a"))
    expect(page.get_by_role("complementary").get_by_role("link")).to_have_text([MARKUP])
    wait_for(lambda: publisher.actions(page) == [("seen", "b"), ("view", "a")], "the view and the show")
    page.get_by_role("link").click()
    page.wait_for_url("**/b.html")

    def report(name):
        return publisher.server.client.get(f"/report/{name}").json()

    wait_for(
        lambda: report("clicks")["kinds"] == [{"via": "similar", "shows": 2, "clicks": 1, "rate": 0.5}],
        "the click",
    )
    assert report("flow")["visits"] == [1, 1, 0]


def test_finish_needs_time_and_a_link_out_of_view_is_not_seen(publisher, page):
    page.clock.install()
    page.goto(publisher.page("a", body='<div style="height: 300vh"></div>' + ASIDE))
    expect(page.get_by_role("link")).to_have_count(1)
    wait_for(lambda: publisher.actions(page) == [("view", "a")], "the view")
    page.clock.run_for(11_000)
    wait_for(lambda: publisher.actions(page) == [("finish", "a"), ("view", "a")], "the finish")


def test_without_consent_links_show_and_nothing_is_kept_or_sent(publisher, page):
    sent = []
    page.on("request", lambda request: sent.append(request.url))
    page.goto(publisher.page("a", "data-consent", ASIDE + '<nav data-seealso="feed"></nav>'))
    expect(page.get_by_role("link")).to_have_text([MARKUP, MARKUP])
    assert page.evaluate("localStorage.length") == 0 and not any("/pixel" in url for url in sent)
    page.evaluate("seealso.consent(true)")
    wait_for(
        lambda: {*publisher.actions(page)} == {("seen", "b"), ("view", "a")}, "the reports after consent"
    )
    expect(page.get_by_role("link")).to_have_count(2)
    page.evaluate("seealso.consent(false)")
    assert page.evaluate("localStorage.length") == 0


def test_global_privacy_control_gets_links_and_no_id(publisher, page):
    page.add_init_script("navigator.globalPrivacyControl = true")
    page.goto(publisher.page("a"))
    expect(page.get_by_role("link")).to_have_count(1)
    assert page.evaluate("localStorage.length") == 0


def test_a_failure_leaves_the_page_as_it_was_and_names_the_cause(publisher, page):
    failures = {
        publisher.page("gone"): "unknown item",
        publisher.page("a", 'data-context="members"'): "not public",
        publisher.page("b").replace("127.0.0.1", "localhost"): "http.allowed_origins",
    }
    for url, cause in failures.items():
        with page.expect_console_message(lambda message: message.text.startswith("seealso:")) as warning:
            page.goto(url)
        assert cause in warning.value.text
        assert page.locator("aside[hidden]").inner_html() == "<h2>Read on</h2>"


def test_only_lists_are_open_to_other_origins_and_the_script_is_small(publisher):
    client, headers = publisher.server.client, {"Origin": publisher.origin}
    allowed = [
        "access-control-allow-origin" in client.get(path, headers=headers).headers
        for path in ("/trending", "/status")
    ]
    assert allowed == [True, False]
    assert len(gzip.compress(publisher.server.stranger.get("/seealso.js").content)) < 5_000
