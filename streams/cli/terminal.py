"""Writing to the terminal. Results go to standard output, all else to standard error."""

import re
import sys
from collections.abc import Callable, Iterable
from typing import TypeVar

from pydantic import BaseModel
from rich.console import Console

# Titles and ids are other people's text: neither Rich nor the terminal may read commands in them.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_Result = TypeVar("_Result", bound=BaseModel)


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(*lines: str) -> None:
    for line in lines:
        err.print(printable(line))


def print_json(results: Iterable[BaseModel]) -> None:
    """One line each, in UTF-8 whatever the locale."""
    for result in results:
        sys.stdout.buffer.write(result.model_dump_json().encode() + b"\n")
    sys.stdout.buffer.flush()


def show(result: _Result, as_json: bool, for_people: Callable[[_Result], object]) -> None:
    if as_json:
        print_json([result])
    else:
        for_people(result)
