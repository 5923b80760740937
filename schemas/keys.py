"""API keys, as commands and routes take and show them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from schemas.spelling import RequiredName

Role = Literal["read", "ingest", "editor", "admin"]


class KeyName(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    name: RequiredName
    """Who or what uses the key. Picks record it."""


class KeyRequest(KeyName):
    role: Role


class KeyEntry(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str
    role: Role
    created_at: str


class NewKey(KeyEntry):
    key: str
    """It is shown only this once."""


class KeyList(BaseModel):
    keys: list[KeyEntry]
