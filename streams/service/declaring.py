"""How an operation is declared. Its route and the commands' client are both made from that."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import Signature, signature
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operation:
    """Its parameters travel in the path or the query, but for a last one that is the body of a POST."""

    name: str
    method: str
    path: str
    is_documented: bool  # else only commands use it
    signature: Signature  # without `self`


OPERATIONS: dict[str, Operation] = {}


def operation(method: str, path: str, documented: bool = True) -> Callable[[_Function], _Function]:
    def declare(function: _Function) -> _Function:
        whole = signature(function)
        own = whole.replace(parameters=list(whole.parameters.values())[1:])
        OPERATIONS[function.__name__] = Operation(function.__name__, method, path, documented, own)
        return function

    return declare
