"""The lists that the script shows, and what it reports."""

import gzip
import re
from itertools import chain
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.servers.processes import wait_for
from tests.support.command import Command
from tests.support.events import MARKUP, publish, unpublish
from tests.test_web.publisher import ASIDE, publishing

MANUAL = (Path(__file__).parents[2] / "docs/page-script.md").read_text(encoding="utf-8")
TALL = '<div style="height: 300vh">Text</div>'
BUILT = '<aside data-seealso><ul class="seealso-list"><li><a href="/b.html">Built</a></ul>End</aside>'


@pytest.fixture(scope="module")
def publisher(tmp_path_factory):
    with publishing(Command(tmp_path_factory.mktemp("script"))) as publisher:
        yield publisher


@pytest.fixture
def asked(page):
    """The requests for lists."""
    requests = []
    page.on("request", lambda request: request.url.endswith("/page") and requests.append(request))
    return requests


@pytest.fixture
def warnings(page):
    texts = []
    page.on("console", lambda message: message.text.startswith("seealso:") and texts.append(message.text))
    return texts


def navs(*attributes):
    return "".join(f"<nav {one} hidden></nav>" for one in attributes)


def links(page, count):
    """The titles in each `nav`, once there are that many in all."""
    expect(page.locator("nav a")).to_have_count(count)
    return [nav.locator("a").all_text_contents() for nav in page.locator("nav").all()]


def warned(page, warnings, count=1):
    wait_for(lambda: page.evaluate("true") and len(warnings) >= count, "a message", 10)
    return "\n".join(warnings)


def test_a_link_is_shown_as_text_and_its_click_reaches_the_report(publisher, page):
    def clicks():
        kinds = publisher.server.client.get("/report/clicks").json()["kinds"]
        return [(kind["shows"], kind["clicks"]) for kind in kinds if kind["via"] == "blend"]

    publisher.page("b")
    page.goto(publisher.page("a", body=ASIDE.replace("data-seealso", 'data-seealso="blend"')))
    expect(page.get_by_role("complementary").get_by_role("link")).to_have_text([MARKUP])
    wait_for(lambda: publisher.actions(page) == [("seen", "b"), ("view", "a")], "the view and the show")
    page.get_by_role("link").click()
    page.wait_for_url("**/b.html")
    wait_for(lambda: clicks() == [(1, 1)], "the click")


def test_finish_needs_time_and_a_link_out_of_view_is_not_seen(publisher, page):
    page.clock.install()
    page.goto(publisher.page("a", body=TALL + ASIDE))
    expect(page.get_by_role("link")).to_have_count(1)
    wait_for(lambda: publisher.actions(page) == [("view", "a")], "the view")
    page.clock.run_for(11_000)
    wait_for(lambda: publisher.actions(page) == [("finish", "a"), ("view", "a")], "the finish")


def test_without_consent_links_show_and_nothing_is_kept_or_sent(publisher, page):
    sent = []
    page.on("request", lambda request: sent.append(request.url))
    page.goto(publisher.page("a", "data-consent", ASIDE + '<nav data-seealso="feed"></nav>'))
    expect(page.get_by_role("link")).to_have_text([MARKUP])
    assert page.evaluate("localStorage.length") == 0 and not any("/pixel" in url for url in sent)
    page.evaluate("seealso.consent(true)")
    wait_for(
        lambda: {*publisher.actions(page)} == {("seen", "b"), ("view", "a")}, "the reports after consent"
    )
    expect(page.get_by_role("link")).to_have_count(1)
    page.evaluate("seealso.consent(false)")
    assert page.evaluate("localStorage.length") == 0


def test_global_privacy_control_gets_links_and_no_id(publisher, page):
    page.add_init_script("navigator.globalPrivacyControl = true")
    page.goto(publisher.page("a"))
    expect(page.get_by_role("link")).to_have_count(1)
    assert page.evaluate("localStorage.length") == 0


def test_one_request_fills_all_elements_and_no_link_repeats(publisher, page, asked):
    language = publisher.stories("one", 10)
    publisher.trend(*(f"one{number}" for number in range(10)))
    kinds = [
        f'data-seealso="{kind}" data-language="{language}" data-limit="3"'
        for kind in ("", "feed", "trending")
    ]
    twice = "<script>addEventListener('DOMContentLoaded', () => seealso.refresh())</script>"
    page.goto(publisher.page("one0", 'data-item="one0"', navs(*kinds) + twice))
    assert sorted(chain(*links(page, 9))) == [f"one{number}" for number in range(1, 10)]
    [request] = asked
    assert request.method == "POST" and request.headers["content-type"].startswith("text/plain")


def test_other_items_and_contexts_and_more_than_one_request_may_hold(publisher, page):
    publisher.stories("many", 130)
    publisher.stories("shop", 2, contexts=["shop"])
    others = 'data-seealso data-item="a"', 'data-seealso data-item="shop0" data-context="shop"'
    body = navs(*['data-seealso data-limit="1"'] * 13, 'data-seealso data-limit="110"', *others)
    page.goto(publisher.page("many0", 'data-item="many0"', body))
    found = links(page, 125)
    assert [len(one) for one in found[:14]] == [1] * 13 + [110] and found[14:] == [[MARKUP], ["shop1"]]
    assert len({*chain(*found)}) == 125


@pytest.mark.parametrize("kind", ["similar", "feed", "trending"])
def test_every_filter_holds_in_every_list(publisher, page, kind):
    language, url = publisher.stories(kind, 1), "/x.html"
    fields = {
        "p": {"type": "note", "categories": ["Food, drink"], "labels": ["x", "l"], "authors": ["Desk"]},
        "q": {"categories": ["[Live]"], "labels": ["x"], "at": None},
    }
    publisher.server.send(
        *(publish(kind + id, title=id, url=url, language=language, **own) for id, own in fields.items())
    )
    publisher.trend(kind + "p", kind + "q")
    filters = {
        'data-category="Food, drink"': "p",
        'data-category="[Live]"': "q",
        """data-category='["Food, drink", "[Live]"]'""": "pq",
        'data-type="note"': "p",
        'data-label="l"': "p",
        'data-author="desk"': "p",
        'data-not-type="note"': "q",
        'data-not-category="[Live]"': "p",
        'data-not-label="l"': "q",
        f'data-exclude="{kind}p"': "q",
        'data-max-age-days="1"': "q",
        'data-min-score="1000"': "",
    }
    page.goto(publisher.page(f"{kind}0", f'data-item="{kind}0"', "<main></main>"))
    for attribute, titles in filters.items():
        place = f'<nav data-seealso="{kind}" data-language="{language}" {attribute}><i class=seealso-list>'
        page.evaluate("html => { document.querySelector('main').innerHTML = html; seealso.refresh() }", place)
        page.wait_for_selector("nav i", state="detached")
        assert "".join(sorted(page.locator("nav a").all_text_contents())) == titles, attribute


def test_unread_leaves_out_what_was_read_and_needs_no_reader(publisher, page):
    publisher.stories("read", 3)
    page.goto(publisher.page("read1"))
    wait_for(lambda: ("view", "read1") in publisher.actions(page), "the view")
    page.goto(publisher.page("read0", "", navs('data-seealso data-item="read0" data-unread')))
    assert links(page, 1) == [["read2"]]
    page.evaluate("seealso.consent(false)")
    assert sorted(*links(page, 2)) == ["read1", "read2"]


def test_items_with_no_usable_url_do_not_use_up_the_limit(publisher, page):
    language = publisher.stories("bare", 4)
    urls = [None, "javascript:alert(1)", "mailto:desk@example.org", "https://", " "] * 25
    publisher.server.send(
        *(publish(f"b{n}", at=None, labels="x", language=language, url=url) for n, url in enumerate(urls))
    )
    publisher.trend("bare1", *(f"b{n}" for n in range(len(urls))))
    kinds = [
        f'data-seealso="{kind}" data-language="{language}" data-limit="1"'
        for kind in ("trending", "feed", "")
    ]
    page.goto(publisher.page("bare0", 'data-item="bare0"', navs(*kinds)))
    assert sorted(links(page, 3)) == [["bare1"], ["bare2"], ["bare3"]]


@pytest.mark.parametrize("by", ["canonical", "address"])
def test_without_an_id_the_url_finds_the_item_and_all_is_reported(publisher, page, by):
    publisher.stories(by, 2)
    head = f'<link rel="canonical" href="https://www.example.org/{by}0.html">' * (by == "canonical")
    page.clock.install()
    page.goto(
        publisher.page("copy" if head else f"{by}0", "", navs("data-seealso"), head) + "?utm_source=x#top"
    )
    assert links(page, 1) == [[f"{by}1"]]
    page.clock.run_for(11_000)
    page.evaluate("addEventListener('click', (event) => event.preventDefault())")
    page.get_by_role("link").click()
    wanted = {("view", f"{by}0"), ("finish", f"{by}0"), ("click", f"{by}1")}
    wait_for(lambda: wanted <= {*publisher.actions(page)}, "the reports")


def test_a_page_without_elements_counts_its_view(publisher, page, warnings):
    publisher.stories("plain", 2)
    publisher.trend("plain1")
    with page.expect_response("**/page"):
        page.goto(publisher.page("no-item", body=""))
    page.goto(publisher.page("plain0", body=""))
    wait_for(lambda: publisher.actions(page) == [("view", "plain0")], "the view")
    assert warnings == [] and page.locator("a").count() == 0


def test_a_return_to_a_page_without_a_load_is_a_view_again(publisher, page):
    page.add_init_script(
        "window.sent = []; navigator.sendBeacon = (_, body) => sent.push(...JSON.parse(body))"
    )
    page.goto(publisher.page("a", 'data-item="a"', ""))
    for id in "bba":
        page.evaluate("id => { document.scripts[0].dataset.item = id; seealso.refresh() }", id)
    assert [event["item"] for event in page.evaluate("sent")] == ["a", "b", "a"]


def test_shown_tells_a_visitor_nothing_of_a_private_copy(publisher):
    def feed(client, shown):
        asked = {"shown": [shown], "lists": [{"list": "feed", "language": language}]}
        return [entry["id"] for entry in client.post("/page", json=asked).json()["lists"][0]["items"]]

    server, language = publisher.server, publisher.stories("wire", 1, group="wire")
    server.send(*(publish(f"{name} copy", group="wire", contexts=name) for name in ("members", "shop")))
    assert feed(server.stranger, "members copy") == feed(server.stranger, "no such item") == ["wire0"]
    assert feed(server.stranger, "shop copy") == feed(server.client, "members copy") == []


def test_a_hidden_page_gets_what_an_unknown_one_gets(publisher, page, warnings):
    language = publisher.stories("open", 2)
    publisher.trend("open0", "open1")
    publisher.stories("closed", 1, contexts=["members"])
    publisher.stories("embargo", 1, published_at="2999-01-01")
    kinds = [
        f'data-seealso="{kind}" data-language="{language}" data-limit="1"'
        for kind in ("", "feed", "trending")
    ]
    for name in ("closed0", "embargo0", "never"):
        page.goto(publisher.page(name, "", navs(*kinds)))
        assert [len(one) for one in links(page, 2)] == [0, 1, 1]
    assert len({re.sub(r"\w+\.html", "", text) for text in warnings}) == 1 and "unknown item" in warnings[0]
    assert "view" not in dict(publisher.actions(page))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('data-seealso="best"', "data-seealso: input should be 'similar'"),
        ('data-seealso data-max-age-days="old"', "data-max-age-days: input should be a valid number"),
        ("""data-seealso data-category='["a", "b"'""", "data-category: is not a JSON array"),
        ('data-seealso data-half-life-hours="4"', "is for trending"),
        ('data-seealso data-item="gone"', "unknown item 'gone'"),
        ('data-seealso data-context="members"', "data-context: is unknown or not public"),
        ('data-seealso data-context="nowhere"', "data-context: is unknown or not public"),
    ],
    ids=range(7),
)
def test_a_bad_element_is_named_and_costs_the_others_nothing(publisher, page, warnings, bad, cause):
    page.goto(publisher.page("a", 'data-item="a"', navs(bad, "data-seealso")))
    assert links(page, 1) == [[], [MARKUP]] and cause in warned(page, warnings)
    assert page.locator("nav[hidden]").inner_html() == "" and len(warnings) == 1


def test_a_request_that_is_too_large_is_named(publisher, page, warnings):
    page.goto(publisher.page("a", 'data-item="a"', navs(f'data-seealso data-label="{"x" * 70_000}"')))
    assert "may have 64 KiB" in warned(page, warnings)


def test_a_bad_limit_or_selector_gives_way_to_the_default(publisher, page, warnings):
    publisher.stories("limit", 12)
    page.goto(
        publisher.page("limit0", 'data-item="limit0" data-article="#["', navs('data-seealso data-limit="-1"'))
    )
    links(page, 5)
    assert re.findall(r"data-\w+", warned(page, warnings, 2)) == ["data-article", "data-limit"]


@pytest.mark.parametrize("signature", ["", 'data-signature="00"'])
def test_a_bad_signature_is_named_and_costs_only_the_feed(publisher, page, warnings, signature):
    body = navs('data-seealso="feed"', 'data-seealso data-item="a"')
    page.goto(publisher.page("a", f'data-reader="user-7" {signature}', body))
    assert links(page, 1) == [[], [MARKUP]]
    assert "data-signature" in (message := warned(page, warnings)) and "public" not in message


@pytest.mark.parametrize("cause", ["no answer", "http.allowed_origins", "status 502"])
def test_a_built_list_stays_when_the_server_fails_and_the_cause_is_named(publisher, page, warnings, cause):
    url = publisher.page("a", body=BUILT)
    if cause == "no answer":  # with the script still in the browser's cache
        page.route(re.compile(r"/page|/trending|seealso\.js\?"), lambda route: route.abort())
    elif cause == "status 502":
        page.route("**/page", lambda route: route.fulfill(status=502, body="Bad gateway"))
    page.goto(url.replace("127.0.0.1", "localhost") if "origins" in cause else url)
    assert cause in warned(page, warnings)
    expect(page.get_by_role("link")).to_have_text(["Built"])


def test_a_built_list_is_replaced_in_its_place(publisher, page):
    page.goto(publisher.page("a", body=BUILT))
    expect(page.locator("aside")).to_have_text(f"{MARKUP}End")


def test_a_restored_copy_of_the_body_gets_one_fresh_list_whose_clicks_count(publisher, page):
    """Turbo keeps a clone of the body, and puts it back on Back."""
    publisher.stories("turbo", 4)
    page.goto(publisher.page("turbo0", "", navs('data-seealso data-item="turbo0"')))
    links(page, 3)
    publisher.server.send(unpublish("turbo1"))
    page.evaluate("document.body.replaceWith(document.body.cloneNode(true)); seealso.refresh()")
    assert sorted(*links(page, 2)) == ["turbo2", "turbo3"]
    page.evaluate("addEventListener('click', (event) => event.preventDefault())")
    page.get_by_role("link", name="turbo2").click()
    wait_for(lambda: ("click", "turbo2") in publisher.actions(page), "the click")


def test_after_back_an_unpublished_article_is_no_longer_linked(publisher, page):
    publisher.stories("back", 2)
    page.goto(publisher.page("back0"))
    page.wait_for_selector("aside a")
    page.evaluate("window.cached = true")
    page.goto(publisher.page("back1"))
    publisher.server.send(unpublish("back1"))
    page.go_back(wait_until="commit")
    is_empty = "window.cached && !document.querySelector('a') && document.querySelector('aside').hidden"
    wait_for(lambda: page.evaluate(is_empty), "the link to go", 10)


@pytest.mark.parametrize(
    "story",
    [
        f"<article>Teaser</article><article>{TALL}</article>",
        f"<article><h1>Teaser</h1></article><article><h1>Story</h1>{TALL}</article>",
        f"<article>Teaser</article><h1>Story</h1>{TALL}",
        f"<main><h1>Story</h1><article>Teaser</article>{TALL}</main>",
        f"<article hidden>Notice</article><main>{TALL}</main>",
    ],
    ids=range(5),
)
def test_a_teaser_is_not_the_story(publisher, page, story):
    page.clock.install()
    page.add_init_script("window.sent = ''; navigator.sendBeacon = (_, body) => (sent += body)")
    page.goto(publisher.page("a", 'data-item="a"', "", story=story))
    page.clock.run_for(11_000)
    assert "view" in (sent := page.evaluate("sent")) and "finish" not in sent
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.clock.run_for(1_000)
    assert "finish" in page.evaluate("sent")


def test_the_manuals_markup_on_a_phone_and_by_keyboard(publisher, page):
    language = publisher.stories("shown", 1)
    fields = {"title": "The ferry is back", "summary": "Crossings resume on Monday.", "image": "cover.png"}
    fields |= {"authors": ["Harbour desk", "Wire"], "published_at": "2025-03-01", "url": "/2025/ferry/"}
    publisher.server.send(publish("ferry", labels="x", language=language, **fields))
    page.set_viewport_size({"width": 375, "height": 700})
    place = 'data-seealso data-item="shown0" data-images data-show="date authors summary"'
    page.goto(publisher.page("shown0", "", navs(place)))
    links(page, 1)
    written = (
        page.inner_html("nav").replace(publisher.origin, "https://www.example.org").replace(language, "en")
    )
    documented = re.search(r'<ul class="seealso-list">\n.*?</ul>', MANUAL, re.DOTALL)[0]
    assert re.sub(r">\s+<", "><", written) == re.sub(r">\s+<", "><", documented)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    page.keyboard.press("Tab")
    page.evaluate("document.querySelector('ul').id = 'old'; seealso.refresh()")
    page.wait_for_selector("#old", state="detached")
    page.keyboard.press("Enter")
    page.wait_for_url("**/2025/ferry/")
    wait_for(lambda: ("click", "ferry") in publisher.actions(page), "the click")


def test_only_lists_are_open_to_other_origins(publisher):
    client, headers = publisher.server.client, {"Origin": publisher.origin}
    allowed = [
        "access-control-allow-origin" in client.get(path, headers=headers).headers
        for path in ("/trending", "/status")
    ]
    assert allowed == [True, False]


def test_the_script_has_the_stated_size(publisher):
    script = publisher.server.stranger.get("/seealso.js").content
    stated = re.search(r"([\d.]+) kB, or ([\d.]+) kB gzipped", MANUAL).groups()
    sizes = [len(script) / 1000, len(gzip.compress(script)) / 1000]
    assert [float(size) for size in stated] == pytest.approx(sizes, rel=0.05) and sizes[1] < 5
