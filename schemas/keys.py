"""API keys, as commands and routes take and show them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from schemas.spelling import RequiredName

Role = Literal["read", "ingest", "editor", "admin"]


class KeyRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    name: RequiredName
    """Who or what uses the key. Picks record it."""
    role: Role


class KeyEntry(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str
    role: Role
    created_at: str


class NewKey(KeyEntry):
    key: str
    """It is shown only this once."""
    note: str | None = None
    """Says so if other workers do not know it yet."""


class KeyHolder(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str | None
    """The token has none."""
    role: Role


class KeyList(BaseModel):
    keys: list[KeyEntry]
