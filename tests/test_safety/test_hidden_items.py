"""Once `status` says idle, the keys that come from readers name no item that is hidden from them."""

import time

import pytest

from tests.support.events import BY_LABELS, NOW, did, edit, tagged, unpublish
from tests.support.redis_keys import listed

KINDS = ("feed", "trending", "also-read", "blend")


@pytest.mark.parametrize("while_stopped", [False, True])
def test_no_key_names_an_item_that_went_or_left_the_context(command, redis, while_stopped):
    def named():
        lists = {kind: listed(redis, command.prefix, kind=kind).values() for kind in KINDS}
        return {kind: {id for ids in lists[kind] for id in ids} for kind in KINDS}

    command.configure(BY_LABELS + "[contexts.paid]")
    ids, going = ["a", "b", "libel", "walled"], [unpublish("libel"), edit("walled", NOW, contexts="paid")]
    reads = [
        did(f"r{n}", ids[(n + step) % 4], at=time.time() - 60 + step) for n in range(40) for step in (0, 1)
    ]
    command.load(*tagged(*ids), *reads)
    with command.serve("--redis", redis.url) as server:
        server.idle()
        assert named() == {kind: set(ids) for kind in KINDS}
        if while_stopped:
            server.kill()
            command.load(*going)
            server.start()
            server.idle()
        else:
            server.send(*going)
        assert named() == {kind: {"a", "b"} for kind in KINDS}
        assert listed(redis, command.prefix, kind="also-read").keys() == {"a", "b"}
