"""What a page says of itself: in its links, its meta tags and its JSON-LD."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from schemas.times import parse_time, unix_time
from streams.importers.authors import display_names
from streams.importers.built.files import Element, words_of
from streams.importers.summaries import from_text
from streams.importers.values import written_time

_ARTICLE_TYPE = re.compile(r"Article$|Posting$|^(Report|Recipe|Review|HowTo|PodcastEpisode)$")
_NO_INDEX = re.compile(r"\bnoindex\b|(?:^|,)\s*none\b", re.IGNORECASE)
_NOT_FREE = re.compile(r'isAccessibleForFree"\s*:\s*"?(?:[\w:.\\/]*/)?false', re.IGNORECASE)
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{1,8})*", re.IGNORECASE)


class Declared:
    def __init__(self, document: Element) -> None:
        self._metas = metas = defaultdict[str, list[str]](list)
        self.canonical, self.translations, self.redirects, title = "", list[str](), False, ""
        things, is_walled = list[dict[str, Any]](), False
        for element in document.iter("meta", "link", "script", "title"):
            get = element.get
            if element.tag == "meta":
                self.redirects |= _redirects(element)
                for name in {get("property"), get("name"), get("itemprop")} - {None}:
                    if content := " ".join(get("content", "").split()):
                        metas[name.lower()].append(content)
            elif element.tag == "link":
                relations, href = get("rel", "").lower().split(), get("href", "").strip()
                if "canonical" in relations:
                    self.canonical = self.canonical or href
                elif "alternate" in relations and get("hreflang", "x-default") != "x-default" and href:
                    self.translations.append(href)
            elif element.tag == "title":
                title = title or (words_of(element) if element.getparent().tag != "svg" else "")
            elif get("type", "").lower().startswith("application/ld+json"):
                is_walled |= bool(_NOT_FREE.search(element.text or ""))
                with suppress(ValueError, RecursionError):
                    things += _things(_decoded(element.text or ""))
        self._article = next((thing for thing in things if any(map(_ARTICLE_TYPE.search, _types(thing)))), {})
        self._things = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str)}
        self.canonical = "" if self.redirects else self.canonical or self._meta("og:url")
        self.window_title, self.title = title, self._meta("og:title")
        self.site_name = self._meta("og:site_name")
        self.is_unindexed = any(map(_NO_INDEX.search, metas["robots"] + metas["googlebot"]))
        self.is_free = not (
            is_walled
            or self._meta("isaccessibleforfree").lower().endswith("false")
            or self._meta("article:content_tier").lower() == "locked"
        )
        tags = (document.get("lang", "").strip(), self._meta("og:locale"), self._text("inLanguage"))
        self.language = next(filter(_LANGUAGE_TAG.fullmatch, tags), None)
        self.date = time_in(self._meta("article:published_time") or self._text("datePublished"))

    def fields(self) -> dict[str, Any]:
        metas, article = self._metas, self._article
        keywords = [*self._texts("keywords"), *metas["keywords"]]
        return {
            "language": self.language,
            "summary": from_text(self._meta("og:description", "description") or self._text("description")),
            "image": self._meta("og:image", "twitter:image") or self._image(),
            "authors": display_names([*map(self._resolved, _many(article.get("author")))])
            or display_names(metas["article:author"])
            or display_names(metas["author"]),
            # Hugo gives six article tags at most, and all of them as keywords.
            "labels": metas["article:tag"] + [name for text in keywords for name in _keywords(text, metas)],
            "categories": metas["article:section"] or self._texts("articleSection"),
            "published_at": self.date or past_time_in(self._meta("datepublished", "date")),
            "expires_at": time_in(self._meta("article:expiration_time") or self._text("expires")),
        }

    def _meta(self, *names: str) -> str:
        return next((content for name in names for content in self._metas[name]), "")

    def _texts(self, key: str) -> list[str]:
        return [value for value in _many(self._article.get(key)) if isinstance(value, str)]

    def _text(self, key: str) -> str:
        return next(iter(self._texts(key)), "").strip()

    def _resolved(self, value: object) -> object:
        """A graph names a thing in one place, and describes it in another."""
        return self._things.get(str(value.get("@id")), value) if isinstance(value, dict) else value

    def _image(self) -> str | None:
        images = map(self._resolved, _many(self._article.get("image")))
        urls = (image.get("url") if isinstance(image, dict) else image for image in images)
        return next((url for url in urls if isinstance(url, str)), None)


def time_in(text: str) -> str | None:
    """None for one that cannot be read, and for the year 1, which Hugo gives a page without a date."""
    try:
        return None if text.startswith("0001-") or parse_time(time := written_time(text)) is None else time
    except ValueError:
        return None


def past_time_in(text: str) -> str | None:
    """For one that may be an event's and not the page's, and must then not hide the page until that day."""
    moment = parse_time((time := time_in(text)) or "")
    return time if moment is not None and unix_time(moment, UTC) < datetime.now(UTC).timestamp() else None


def _decoded(text: str) -> object:
    """A description that was cut within an emoji holds a character that has no UTF-8."""
    lenient = json.loads(text, strict=False)
    return json.loads(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))


def _redirects(meta: Element) -> bool:
    """Without an address it only reloads, and within `noscript` it is not for most readers."""
    is_refresh = meta.get("http-equiv", "").lower() == "refresh" and meta.getparent().tag != "noscript"
    return is_refresh and bool(re.match(r"[\s\d.]*[;,]\s*\S", meta.get("content", "")))


def _keywords(text: str, metas: dict[str, list[str]]) -> list[str]:
    for tag in metas["article:tag"]:
        text = text.replace(tag, "") if "," in tag else text
    return [name.strip() for name in text.split(",") if name.strip()]


def _many(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _types(thing: dict[str, Any]) -> list[str]:
    return [*map(str, _many(thing.get("@type")))]


def _things(value: object) -> Iterator[dict[str, Any]]:
    for thing in _many(value):
        if isinstance(thing, dict):
            yield thing
            yield from _things(thing.get("@graph"))
