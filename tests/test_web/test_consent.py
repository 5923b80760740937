"""After a withdrawal, no page of the site names the reader to seealso."""

import hmac
import re
from pathlib import Path

import pytest

from tests.servers.processes import wait_for
from tests.support.command import BROWSER, Command
from tests.test_web.publisher import ASIDE, SIGNING_KEY, publishing

MANUAL = (Path(__file__).parents[2] / "docs/page-script.md").read_text(encoding="utf-8")
SIGNATURE = hmac.new(SIGNING_KEY.encode(), b"user-7", "sha256").hexdigest()
READERS = {"anonymous": "", "signed": f'data-reader="user-7" data-signature="{SIGNATURE}"'}
LISTS = ASIDE + '<nav data-seealso="feed"></nav>'
# Playwright loses sight of a restored page's requests, so the page keeps its own list of them.
RECORDER = """
window.sent = [];
const [beacon, get] = [navigator.sendBeacon.bind(navigator), fetch.bind(window)];
navigator.sendBeacon = (url, body) => (sent.push(`${url} ${body}`), beacon(url, body));
window.fetch = (url, options) => (sent.push(`${url} ${options.body}`), get(url, options));
addEventListener("pageshow", (event) => (window.restored = event.persisted));
addEventListener("click", (event) => event.preventDefault());
"""


@pytest.fixture(scope="module")
def publisher(tmp_path_factory):
    with publishing(Command(tmp_path_factory.mktemp("consent"))) as publisher:
        yield publisher


@pytest.fixture
def tabs(browser):
    """They share their storage."""
    tabs, faults = browser.new_context(user_agent=BROWSER["user-agent"]), []
    tabs.add_init_script(RECORDER)
    tabs.on("weberror", lambda fault: faults.append(fault.error))
    yield tabs
    tabs.close()
    assert faults == []


def stored(page):
    return page.evaluate("localStorage.getItem('seealso-reader')")


def sent(page):
    """Since the last call."""
    return "\n".join(page.evaluate("sent.splice(0)"))


def reading(tabs, url):
    """A tab that has reported its view and a link, and the id that it used."""
    page = tabs.new_page()
    page.goto(url)
    page.evaluate("seealso.consent(true)")
    page.wait_for_function("""sent.join().includes('"via":"similar"')""")
    return page, re.findall(r'"reader":"(.*?)"', sent(page))[0]


def assert_silent(page, reader):
    page.evaluate("sent.length = 0; document.querySelector('aside a').click()")
    page.wait_for_function("seealso.refresh(), sent.length")  # none is made while the same is on its way
    requests = sent(page)
    assert '"list":"feed"' in requests and reader not in requests and "/pixel" not in requests
    assert stored(page) is None


@pytest.mark.parametrize("who", READERS)
def test_a_page_restored_by_back_follows_a_withdrawal(publisher, tabs, who):
    page, reader = reading(tabs, publisher.page("a", f"data-consent {READERS[who]}", LISTS))
    page.goto(publisher.page("b", "data-consent"))
    page.evaluate("seealso.consent(false)")
    page.go_back(wait_until="commit")
    wait_for(lambda: page.evaluate("window.restored"), "the page to come from the cache", 10)
    assert reader not in sent(page).rpartition("/page")[2]  # the lists that it asks for on its return
    assert_silent(page, reader)


@pytest.mark.parametrize("who", READERS)
def test_a_second_tab_follows_a_withdrawal_until_it_gets_consent_again(publisher, tabs, who):
    url = publisher.page("a", READERS[who], LISTS)
    (page, reader), (other, _) = reading(tabs, url), reading(tabs, url)
    other.evaluate("seealso.consent(false)")
    wait_for(lambda: not stored(page), "the id to go")
    assert_silent(page, reader)
    page.evaluate("seealso.consent(true)")
    assert stored(page) not in (None, reader)


def test_a_waiting_report_is_dropped_when_another_tab_withdraws(publisher, tabs):
    other, reader = reading(tabs, publisher.page("b", "", LISTS))
    page = tabs.new_page()
    page.add_init_script("window.timers = []; window.setTimeout = (act) => timers.push(act)")
    page.goto(publisher.page("a"))
    wait_for(lambda: page.evaluate("timers.length"), "a `seen` to be waiting")
    assert reader in sent(page)
    other.evaluate("seealso.consent(false)")
    wait_for(lambda: not stored(page), "the id to go")
    page.evaluate("timers.forEach((act) => act())")
    assert sent(page) == ""


@pytest.mark.parametrize("options", ["", "data-consent"])
def test_a_refusal_that_the_script_finds_removes_the_id(publisher, tabs, options):
    page, reader = reading(tabs, publisher.page("b", "", LISTS))
    page.goto(publisher.page("a", options, LISTS + "<script>seealso = { consented: false }</script>"))
    page.wait_for_selector("aside a")
    assert "/pixel" not in sent(page)
    assert_silent(page, reader)


def test_the_manuals_lines_take_an_answer_before_the_script_has_loaded(publisher, tabs):
    page, reader = reading(tabs, publisher.page("b", "", LISTS))
    lines = re.findall(r"```js\n(.*?)```", MANUAL, re.DOTALL)[0]

    def answer(given, options):
        early = f"<script>{lines}; seealso.consent({given}); window.early = localStorage.length</script>"
        page.goto(publisher.page(f"early-{given}", f'data-item="a" {options}', LISTS.format(id="a") + early))
        page.wait_for_selector("aside a")

    answer("true", "data-consent")
    assert reader in sent(page)
    answer("false", "")
    assert page.evaluate("early") == 0 and "/pixel" not in sent(page)
    assert_silent(page, reader)


@pytest.mark.parametrize("who", READERS)
def test_consent_given_again_on_one_page_reports_the_view(publisher, tabs, who):
    page, _ = reading(tabs, publisher.page("a", f"data-consent {READERS[who]}"))
    page.evaluate("seealso.consent(false); seealso.consent(true)")
    assert '"action":"view","item":"a"' in sent(page)
    page.wait_for_function("""sent.join().includes('"action":"seen"')""")


def test_a_login_moves_the_history_once_and_a_logout_starts_a_new_id(publisher, tabs):
    page, anonymous = reading(tabs, publisher.page("b"))

    def aliases(name, options):
        page.goto(publisher.page(name, f'data-item="a" {options}', "<nav data-seealso></nav>"))
        page.wait_for_selector("nav a")
        return re.findall(r'"was":"(.*?)"', sent(page))

    def moved():
        held = publisher.server.client.get("/reader", params={"id": "user-7"}).json()
        return ("view", "b") in [(action["action"], action["item"]) for action in held["actions"]]

    joining = f"data-alias {READERS['signed']}"
    assert aliases("not-asked", READERS["signed"]) == aliases("no-consent", f"data-consent {joining}") == []
    assert (aliases("login", joining), aliases("later", joining)) == ([anonymous], [])
    wait_for(moved, "the view to move to the account")
    assert aliases("logout", "data-alias") == [] and (new := stored(page)) not in (None, anonymous)
    assert aliases("next-login", joining) == [new]
    page.evaluate("seealso.consent(false)")
    assert page.evaluate("localStorage.length") == 0
