"""Short ways to write events and settings."""

import json

NOW = 1_750_000_000.0
EARLIER = NOW - 10_000
NO_MODEL = '[embedding]\nmodel = "none"\n'


def publish(id, at=EARLIER, **fields):
    return {"event": "publish", "id": id, "at": at, **fields}


def edit(id, at, **fields):
    return {"event": "edit", "id": id, "at": at, **fields}


def unpublish(id, at=EARLIER + 1):
    return {"event": "unpublish", "id": id, "at": at}


def tagged(*ids, **fields):
    """Items that all share one label."""
    return [publish(id, labels=["shared"], **fields) for id in ids]


def as_bytes(event):
    return (
        event
        if isinstance(event, bytes)
        else (event if isinstance(event, str) else json.dumps(event)).encode()
    )


def context(name="default", more="", **weights):
    table = ", ".join(f"{signal} = {weight}" for signal, weight in weights.items())
    return f"[contexts.{name}]\nweights = {{ {table} }}\n{more}\n"


BY_LABELS = context(labels=1)


def did(reader, item, action="view", at=EARLIER + 100, **fields):
    return {"event": "feedback", "reader": reader, "item": item, "action": action, "at": at, **fields}


def profile(reader, at=EARLIER, **fields):
    return {"event": "profile", "reader": reader, "at": at, **fields}


def erase(reader, at=NOW):
    return {"event": "erase", "reader": reader, "at": at}


def alias(reader, was, at=EARLIER + 200):
    return {"event": "alias", "reader": reader, "was": was, "at": at}


def curate(id, at=EARLIER + 1, **picks):
    return {"event": "curate", "id": id, "at": at, **picks}


def vote(reader, item, label, value=1, at=EARLIER + 1):
    return {"event": "tag", "reader": reader, "item": item, "label": label, "vote": value, "at": at}


def search(query, clicks=0, impressions=0, at=EARLIER, **fields):
    return {
        "event": "search",
        "query": query,
        "clicks": clicks,
        "impressions": impressions,
        "at": at,
        **fields,
    }


MARKUP = '<img src=x onerror="alert(1)"><b>Bold</b> & </script>'
