"""Taking out what a theme puts around and into an article."""

import re
from collections.abc import Callable

from lxml import etree

from schemas.markup import UNSEEN
from streams.importers.built.files import Element, drop, has, words_of

_CONTROLS = ("nav", "button", "select", "textarea", "dialog")
# One by one, since a union takes quadratic time.
_MARKS = [
    etree.XPath(f".//@{mark}")
    for mark in (
        "data-seealso",
        "data-seealso-ignore",
        "hidden",
        "aria-hidden[. = 'true']",
        "style[contains(translate(., ' ', ''), 'display:none')]",
        "role[contains(' navigation search banner contentinfo complementary ', concat(' ', ., ' '))]",
    )
]
_BOXES = ("div", "section", "article", "ul", "ol")
# Not `has-comments` or `tag-share`, which describe the article.
_BOX_CLASS = re.compile(
    r"(?:^|\s)(?!(?:has|with|no|tag|category)[-_])(?:[\w-]*[-_])?"
    r"(?:share|sharing|breadcrumbs?|related|comments?|pagination)(?![a-z])"
)
_TEXT = ("p", "h2", "h3", "h4", "pre")


def strip_boilerplate(main: Element, kept: set[Element], is_own_header: Callable[[Element], bool]) -> None:
    etree.strip_elements(main, *UNSEEN, *_CONTROLS, with_tail=False)
    found = {
        *(attribute.getparent() for mark in _MARKS for attribute in mark(main)),
        *main.iter("footer"),
        *(one for one in main.iter("header") if not in_an_article(one) and not is_own_header(one)),
        *(one for one in main.iter("aside") if not _is_a_callout(one)),
        *(
            one
            for one in main.iter(*_BOXES)
            if _BOX_CLASS.search(one.get("class", "")) and not has(one, "h1")
        ),
        *(one for one in main.iter("a") if one.get("href", "")[:1] == "#" and len(words_of(one)) == 1),  # ¶
    }
    drop(found - kept - {main}, main)


def in_an_article(element: Element) -> bool:
    return next(element.iterancestors("article"), None) is not None


def _is_a_callout(aside: Element) -> bool:
    """It stands within the text, and is no list of links."""
    following = aside.getnext()
    is_within = in_an_article(aside) or (following is not None and following.tag in _TEXT)
    return is_within and 2 * sum(len(words_of(link)) for link in aside.iter("a")) < len(words_of(aside))
