"""Failures that are the user's to act on, as opposed to faults of the program."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar


class SeealsoError(Exception):
    exit_status: ClassVar[int]
    http_status: ClassVar[int]


class UsageError(SeealsoError):
    """Wrong options, settings, context or file."""

    exit_status, http_status = 2, 400


class ForbiddenError(SeealsoError):
    """The key is good, but its role does not allow this."""

    exit_status, http_status = 2, 403


class UnknownItemError(SeealsoError):
    exit_status, http_status = 1, 404


class TooLargeError(SeealsoError):
    exit_status, http_status = 2, 413


class UnavailableError(SeealsoError):
    """Something that we depend on does not answer; trying again later may work."""

    exit_status, http_status = 1, 503


class DamagedStoreError(UnavailableError):
    """A file of the store is not as it was written."""


class ClosedStoreError(UnavailableError):
    """The partition has gone to another worker."""


def describe(errors: Iterable[Mapping[str, Any]]) -> str:
    """Put pydantic's first few findings on one line, each as `field: cause`."""
    findings = []
    for error in list(errors)[:5]:
        field = ".".join(str(part) for part in error["loc"])
        cause = (
            "unknown key"
            if error["type"] == "extra_forbidden"
            else error["msg"].removeprefix("Value error, ")
        )
        cause = cause[0].lower() + cause[1:]
        findings.append(f"{field}: {cause}" if field else cause)
    return "; ".join(findings)


def excerpt(value: object) -> str:
    """Quote enough of a value to recognise it in a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def some_of(names: Sequence[str]) -> str:
    """How many, and the first few."""
    return f"{len(names):,} ({', '.join(names[:5])}{', ...' * (len(names) > 5)})"
