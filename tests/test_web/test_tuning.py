"""Trying weights, drafts, and why an article is not in a list: each on a phone and by keyboard."""

import tomllib

import pytest
from playwright.sync_api import expect

from schemas import limits
from schemas.settings import Settings
from tests.support.events import MARKUP, curate, publish
from tests.test_web.console import assert_fits, drawn, go, tab_to, visit

SETTINGS = """
[split]
name = "spring"
contexts = ["default", "trial"]
[contexts.default]
public = true
max_per_collection = 1
weights = { keywords = 8, labels = 2, mime = 1e-6 }
[contexts.trial]
public = true
includes = ["default"]
[contexts.staff]
[contexts.default.rules]
not_labels = ["advert"]
boost_labels = { "long read" = 1.5 }
"""
ODD = "Choir [live] *sings* & <b>"
EVENTS = [
    publish("ferry", title="Storm stops the island ferry", labels="Boats", type="news", url="/ferry/"),
    publish("one", title="Island ferry storm, part one", collections="Storm", url="/one/"),
    publish("two", title="Island ferry, part two", collections="Storm", url="/two/"),
    publish("school", title="Island school budget"),
    publish("markup", title=MARKUP, text="An island", type="news"),
    publish("pinned", title=ODD, url="https://example.org/a_(b) c/" + "long" * 30),
    publish("advert", title="Cheap tickets", labels=["Advert", "Boats"]),
    publish("memo", title="Canteen memo", contexts="staff"),
    publish("embargoed", title="Secret merger", published_at="2999-01-01"),
    publish("trap", title="Trapdoor", url="Java\tScript:alert(1)"),
    curate("ferry", pinned=["pinned"]),
]


@pytest.fixture(scope="module")
def key(console):
    return console.client.post("/keys", json={"name": "Desk", "role": "editor"}).json()["key"]


@pytest.fixture
def editor(phone, console, key):
    phone.context.grant_permissions(["clipboard-read", "clipboard-write"])
    phone.add_init_script("window.board = navigator.clipboard")
    visit(phone, console, key=key)
    return phone


def press(page, name):
    tab_to(page, page.get_by_role("button", name=name))
    page.keyboard.press("Enter")


def copied(page, name):
    page.evaluate("document.getElementById('toast').replaceChildren()")
    press(page, name)
    expect(page.locator("#toast")).to_contain_text("Copied")
    return page.evaluate("board.readText()")


def slide(page, name, key):
    tab_to(page, page.get_by_role("slider", name=name))
    page.keyboard.press(key)


def type_into(page, label, text):
    tab_to(page, page.get_by_label(label))
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)


def test_the_preview_is_the_served_list_and_the_copy_is_the_whole_section(editor, console):
    go(editor, "item?id=ferry&by=weights")
    card = editor.get_by_role("region", name="Try weights")
    served = [entry["title"] for entry in console.client.get("/similar?id=ferry").json()["items"]]
    assert served[0] == ODD and served[-1].endswith("part two")
    expect(card.get_by_role("link")).to_have_text(served)
    expect(card).to_contain_text("the section [contexts.default] and every section that starts with")
    expect(card).to_contain_text("one arm of the split “spring”")
    assert_fits(editor)

    slide(editor, "Type", "End")
    section = tomllib.loads(copied(editor, "Copy as settings"))["contexts"]
    expect(card.get_by_role("link").nth(1)).to_have_text(MARKUP)
    expected = tomllib.loads(SETTINGS)["contexts"]["default"]
    expected["weights"]["type"] = 10
    assert Settings(contexts=section) == Settings(contexts={"default": expected})

    press(editor, "Reset")
    expect(card.get_by_role("link")).to_have_text(served)
    expect(editor.get_by_role("button", name="Reset")).to_be_focused()


def test_the_sliders_start_from_the_weights_of_a_restarted_server(editor, console):
    settings = console.client.get("/settings").json()
    settings["contexts"]["default"]["weights"] = {"keywords": 1, "labels": 3}
    editor.route("**/settings?*", lambda route: route.fulfill(json=settings))
    go(editor, "item?id=ferry&by=weights")
    expect(editor.get_by_role("slider", name="Labels")).to_have_attribute("aria-valuetext", "75.0%")


def test_weights_that_are_all_zero_are_not_copied(editor):
    go(editor, "item?id=ferry&by=weights")
    editor.evaluate("board.writeText('before')")
    for name in ("Words", "Labels", "Format"):
        slide(editor, name, "End")
        editor.keyboard.press("Home")
    press(editor, "Copy as settings")
    expect(editor.get_by_role("alert")).to_have_text("Give at least one signal a weight above 0.")
    expect(editor.locator("pre")).to_have_count(0)
    assert editor.evaluate("board.readText()") == "before"


def test_a_card_says_why_an_article_is_not_in_the_list(editor):
    go(editor, "item?id=ferry")
    answers = {
        "cheap tick": "It has the label “advert”, which the rule not_labels keeps out.",
        "canteen": "It is not in the context “default”.",
        "choir": "It is in the list, at place 1.",
        "embargoed": "It is in no list, because it is scheduled for 2999-01-01",
        "secret merger": "No other published article matches.",
        "markup": MARKUP,
    }
    card = editor.locator("section", has=editor.get_by_role("heading", name="Why is an article not here?"))
    for words, answer in answers.items():
        type_into(editor, "Its title or id", words)
        expect(card).to_contain_text(answer)
        expect(card).not_to_contain_text("Secret")
        assert_fits(editor)


def test_the_answer_follows_a_pick(editor):
    go(editor, "item?id=two")
    type_into(editor, "Its title or id", "part one")
    expect(editor.get_by_text("It is in the list, at place 1.")).to_be_visible()
    press(editor, "Block Island ferry storm")
    expect(editor.get_by_text("An editor has blocked it.")).to_be_visible()


@pytest.mark.parametrize(
    ("text", "link"),
    [
        (
            "The choir and the [ferry](/ferry/)",
            r"[Choir \[live\] \*sings\* \& \<b\>](https://example.org/a_%28b%29%20c/",
        ),
        (
            '<div>\n\n    <p>The choir and the <a href="/ferry/">ferry</a>',
            '<a href="https://example.org/a_(b) c/',
        ),
    ],
    ids=["Markdown", "HTML"],
)
def test_a_draft_gets_articles_and_links_in_its_own_format(editor, text, link):
    tab_to(editor, editor.get_by_role("link", name="Draft"))
    editor.keyboard.press("Enter")
    type_into(editor, "Title", "An island")
    type_into(editor, "Text, Markdown or HTML", text)
    press(editor, "Find articles")
    rows = editor.get_by_role("region", name="Articles to link to").get_by_role("listitem")
    expect(rows.filter(has_text="Linked already").get_by_role("link")).to_have_text(
        ["Storm stops the island ferry"]
    )
    expect(rows.filter(has_text=MARKUP)).to_contain_text("It has no url")
    assert_fits(editor)
    assert copied(editor, "Copy link of Choir").startswith(link)
    editor.evaluate("delete Navigator.prototype.clipboard")  # as without TLS
    assert copied(editor, "Copy url of Storm stops") == "/ferry/"


def test_a_draft_is_offered_no_link_that_runs_a_script(editor):
    go(editor, "draft")
    type_into(editor, "Title", "Trapdoor")
    press(editor, "Find articles")
    row = editor.get_by_role("listitem").filter(has_text="Trapdoor")
    expect(row).to_contain_text("It has no url to link to.")
    expect(row.get_by_role("button")).to_have_count(0)


def test_a_draft_outlasts_errors_and_other_pages_but_not_a_sign_out(editor, console, key):
    go(editor, "draft")
    field = editor.get_by_label("Text, Markdown or HTML")
    field.fill("The ferry")
    editor.route("**/similar?*", lambda route: route.abort(), times=1)
    press(editor, "Find articles")
    expect(editor.get_by_role("alert")).to_have_text("The server does not answer.")
    expect(field).to_have_value("The ferry")
    go(editor, "items")
    editor.go_back()
    expect(field).to_have_value("The ferry")
    editor.reload()
    expect(field).to_have_value("The ferry")
    expect(editor.get_by_role("link", name="Storm stops")).to_be_visible()
    with editor.expect_navigation():
        press(editor, "Sign out")
    drawn(editor)
    visit(editor, console, "draft", key)
    expect(field).to_have_value("")


def test_a_draft_that_is_too_large_is_refused_and_kept(editor):
    go(editor, "draft")
    field, text = editor.get_by_label("Text, Markdown or HTML"), "x" * limits.DRAFT_BYTES
    # Hidden, since laying out so much text takes seconds.
    field.evaluate("(field, value) => Object.assign(field, { hidden: true, value })", text)
    field.dispatch_event("input")
    press(editor, "Find articles")
    expect(editor.get_by_role("alert")).to_contain_text(
        f"This draft has 1.1 MiB, and a draft may have {limits.DRAFT_BYTES // limits.MIB} MiB."
    )
    assert field.input_value() == text
