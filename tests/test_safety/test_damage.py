"""Damage on disk is an error that names the file, and never a part of the data given as the whole."""

import random
import shutil
from contextlib import closing

import httpx
import pytest

from recsys_core.store.database import Database
from tests.support.command import finish
from tests.support.events import did, publish

ITEMS = 200


def events():
    rng = random.Random(0)
    items = [publish(n, text=" ".join(f"word{rng.randrange(9999)}" for _ in range(30))) for n in range(ITEMS)]
    return [*items, *(did(rng.randbytes(40).hex(), n % ITEMS) for n in range(1_000))]


def flip(path, share):
    content = bytearray(path.read_bytes())
    content[int(len(content) * share)] ^= 16
    path.write_bytes(content)


def largest(command, pattern):
    return max(command.data.rglob(pattern), key=lambda path: path.stat().st_size)


def attempt(command, *arguments):
    done = finish(command.line(*arguments))
    assert "Traceback" not in done.stderr
    return done


def test_a_flipped_bit_anywhere_in_a_table(command):
    command.load(*events())
    whole, failures = command.run("export", "--events").stdout, 0
    for tenth in range(1, 10, 2):
        copy = command.beside(f"copy{tenth}")
        shutil.copytree(command.data, copy.data)
        flip(table := largest(copy, "*.sst"), tenth / 10)
        done = attempt(copy, "export", "--events")
        assert str(table) in done.stderr if done.returncode else done.stdout == whole
        failures += bool(done.returncode)
        assert str(table) in copy.run("backup", "saved", status=1).stderr
        assert not (copy.folder / "saved").exists()
    assert failures


def test_a_server_names_the_damage_that_an_export_meets(command):
    command.load(*events())
    with closing(Database(command.data / "store")) as database:
        database.purge(b"")  # or RocksDB would replace the table while the server runs
    table = largest(command, "*.sst")
    content = table.read_bytes()
    reader = next(event["reader"] for event in events()[::-1] if event["reader"][20:].encode() in content)
    places = [n for n in range(len(content)) if content.startswith(reader[20:].encode(), n)]
    with command.serve() as server:
        server.idle()
        with table.open("r+b") as file:
            for place in places:
                file.seek(place)
                file.write(b"!")
        with pytest.raises(httpx.RemoteProtocolError):
            server.client.get("/export?events=true")
        assert table.name in command.run("export", "--events", status=1).stderr
        assert table.name in server.status()["problems"][0]


@pytest.mark.parametrize("name", ["*.log", "MANIFEST-*", "CURRENT"])
def test_damage_to_the_stores_other_files(command, name):
    with command.serve() as server:  # it is killed, so its last writes are only in the write-ahead log
        server.send(*events())
    file = largest(command, "[0-9]*.log" if name == "*.log" else name)
    file.unlink() if name == "CURRENT" else flip(file, 0.3)
    for _ in range(2):  # the first attempt must not clear the evidence away
        assert str(file) in command.run("status", status=1).stderr


def record_starts(content):
    """RocksDB's logs and manifests are records of a checksum, a length and a type, in blocks of 32 KiB."""
    place = 0
    while place + 7 < min(len(content), 32_761):
        yield place
        place += 7 + int.from_bytes(content[place + 4 : place + 6], "little")


@pytest.mark.parametrize("harm", ["length", "zeros", "deleted", "manifest"])
def test_damage_that_looks_like_a_write_cut_short_by_a_crash(command, harm):
    command.load(*events()[:20])
    with command.serve() as server:
        for event in events()[20:23]:
            server.send(event)
    file = largest(command, "MANIFEST-*" if harm == "manifest" else "[0-9]*.log")
    content = bytearray(file.read_bytes())
    starts = list(record_starts(content))
    if harm == "zeros":
        content[:64] = bytes(64)
    else:
        content[starts[-2 if harm == "manifest" else 1] + 5] ^= 64
    file.unlink() if harm == "deleted" else file.write_bytes(content)
    tables = set(command.data.rglob("*.sst"))
    said = command.run("status", status=1).stderr
    assert ("*.log" if harm == "deleted" else file.name) in said
    assert set(command.data.rglob("*.sst")) == tables


@pytest.mark.slow
def test_damage_to_a_models_files(command):
    command.load(*events()[:5])
    command.run("train")
    flip(file := largest(command, "saved_model.pb"), 0.5)
    assert str(file) in command.run("backup", "saved", status=1).stderr
    flip(file := largest(command, "manifest.json"), 0.5)
    assert str(file) in command.json("status")["problems"][0]
