"""What a page says of itself: in its links, its meta tags and its JSON-LD."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from streams.importers.authors import display_names
from streams.importers.built.files import Element, words_of
from streams.importers.summaries import from_text
from streams.importers.values import written_time

_ARTICLE_TYPE = re.compile(r"Article$|Posting$|^(Report|Recipe|Review|HowTo|PodcastEpisode)$")
_NO_INDEX = re.compile(r"\b(noindex|none)\b(?!:)", re.IGNORECASE)
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{1,8})*", re.IGNORECASE)


class Declared:
    def __init__(self, document: Element) -> None:
        self._metas = metas = defaultdict[str, list[str]](list)
        self.canonical, self.translations, self.redirects, title = "", list[str](), False, ""
        things: list[dict[str, Any]] = []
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
                with suppress(ValueError, RecursionError):
                    things += _things(json.loads(element.text or "", strict=False))
        self._article = next((thing for thing in things if any(map(_ARTICLE_TYPE.search, _types(thing)))), {})
        self._things = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str)}
        self.canonical = "" if self.redirects else self.canonical or self._meta("og:url")
        self.window_title, self.title = title, self._meta("og:title")
        self.site_name = self._meta("og:site_name")
        self.is_unindexed = any(_NO_INDEX.search(re.sub(r"\S+:\s*\w+", "", one)) for one in metas["robots"])
        self.is_free = not any(str(thing.get("isAccessibleForFree")).lower() == "false" for thing in things)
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
            "published_at": self.date or time_in(self._meta("datepublished", "date")),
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
    """Hugo writes the year 1 for a page without a date."""
    return written_time(text) if text and not text.startswith("0001-") else None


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
