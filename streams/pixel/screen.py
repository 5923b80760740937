"""Deciding which of a browser's hits are recorded."""

import time
from collections.abc import Mapping, Sequence

from crawlerdetect import CrawlerDetect
from pydantic import ValidationError
from starlette.datastructures import Headers, QueryParams

from recsys_core.catalogue.incoming import Envelope
from schemas.reader_events import VIEW, Alias, Feedback, Tag, is_anonymous
from schemas.settings import Settings
from streams.pixel.caps import Caps
from streams.pixel.identity import may_speak_for, visitor_address
from streams.pixel_drops import PixelDrops

# No `at` among them: a browser's clock has no say.
_FIELDS = {
    "feedback": ("reader", "item", "action", "value", "session", "source", "via"),
    "tag": ("reader", "item", "label", "vote"),
    "alias": ("reader", "was"),
}
_MODELS: dict[str, type[Feedback | Tag | Alias]] = {"feedback": Feedback, "tag": Tag, "alias": Alias}
_PURPOSE_HEADERS = ("sec-purpose", "purpose", "x-purpose", "x-moz")


class Screen:
    """For one thread. What it drops is only counted, or bad hits could fill the disk."""

    def __init__(self, settings: Settings, drops: PixelDrops) -> None:
        self._settings, self.drops = settings, drops
        self._caps, self._crawlers = Caps(settings.pixel), CrawlerDetect()

    def admit(self, hits: Sequence[object], headers: Headers, peer: str) -> list[tuple[str, Envelope]]:
        """The hits that count, as events keyed by their reader."""
        if reason := self._objection_to_sender(headers):
            self.drops.by_reason[reason] += len(hits)
            return []
        forwarded, proxies = headers.getlist("x-forwarded-for"), self._settings.pixel.trusted_proxies
        address, admitted = visitor_address(peer, forwarded, proxies), []
        for hit in hits:
            if isinstance(event := self._judge(hit, address), str):
                self.drops.by_reason[event] += 1
            else:
                admitted.append(
                    (event.reader, Envelope(event.model_dump_json(exclude_none=True).encode(), "pixel"))
                )
        return admitted

    def _objection_to_sender(self, headers: Headers) -> str | None:
        if headers.get("sec-gpc", "").strip() == "1":
            return "privacy_control"
        purposes = " ".join(headers.get(name, "") for name in _PURPOSE_HEADERS).lower()
        if any(purpose in purposes for purpose in ("prefetch", "prerender", "preview")):
            return "prefetch"
        agent = headers.get("user-agent", "")[:500]
        return "crawler" if not agent.strip() or self._crawlers.isCrawler(agent) else None

    def _judge(self, hit: object, address: str) -> Feedback | Tag | Alias | str:
        if not isinstance(hit, Mapping) or (kind := str(hit.get("event", "feedback"))) not in _FIELDS:
            return "invalid"
        if isinstance(hit, QueryParams) and any(
            len(hit.getlist(name)) > 1 for name in ("event", "signature", *_FIELDS[kind])
        ):
            return "invalid"
        given = {"event": kind} | {
            name: hit[name] for name in _FIELDS[kind] if hit.get(name) not in (None, "")
        }
        try:
            event = _MODELS[kind].model_validate({"action": VIEW} | given if kind == "feedback" else given)
        except ValidationError:
            return "invalid"
        if isinstance(event, Feedback) and event.action not in self._settings.feedback.actions:
            return "invalid"
        if isinstance(event, Tag) and is_anonymous(event.reader) and not self._settings.tags.anonymous_votes:
            return "anonymous_vote"
        # Or a browser could take over an account's history, or move one with no signature at all.
        if isinstance(event, Alias) and (is_anonymous(event.reader) or not is_anonymous(event.was)):
            return "invalid"
        if not may_speak_for(event.reader, str(hit.get("signature", ""))):
            return "unsigned_reader"
        cap = self._caps.exceeded_by(event, address, time.time())
        self.drops.note_verdict(cap)
        return cap or event
