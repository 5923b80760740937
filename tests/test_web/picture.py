"""Takes the README's picture from the demo: `python -m tests.test_web.picture [FILE]`."""

import re
import subprocess
import sys
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

from tests.servers.chromium import launch_options
from tests.servers.install import TOOLS
from tests.servers.processes import free_port
from tests.support.command import SEEALSO, clean_environment
from tests.test_web.console import drawn, go

PICTURE = Path(__file__).parents[2] / "docs" / "console.png"
ITEM = "self-watering-balcony"


def editors_link(demo):
    """The demo prints a link with the token, and the picture shows what an editor sees."""
    for line in demo.stdout:
        if found := re.search(r"(http://\S+)/console#token=(\S+)", line):
            site, token = found.groups()
            reply = httpx.post(
                f"{site}/keys",
                json={"name": "News desk", "role": "editor"},
                headers={"Authorization": f"Bearer {token}"},
                trust_env=False,
                timeout=60,
            )
            return f"{site}/console#token={reply.raise_for_status().json()['key']}"
    sys.exit("The demo ended before it served the console.")


def take(page, link, target):
    page.goto(link)
    drawn(page)
    go(page, f"item?id={ITEM}")
    rows = page.get_by_role("region", name="Related").get_by_role("listitem")
    for place, verb in ((2, "Pin"), (3, "Pin"), (9, "Block")):
        rows.nth(place).get_by_role("button", name=verb).press("Enter")
        drawn(page)
    page.reload()
    rows.nth(2).locator("summary").click()
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=target)


def main(target=PICTURE):
    line = [SEEALSO, "demo", "--serve", "--port", str(free_port())]
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "env": clean_environment()}
    with subprocess.Popen(line, text=True, **options) as demo, sync_playwright() as playwright:
        try:
            link = editors_link(demo)
            browser = playwright.chromium.launch(**launch_options(TOOLS))
            take(browser.new_page(viewport={"width": 1280, "height": 960}), link, target)
        finally:
            demo.terminate()
    print(f"The picture is in {target}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
