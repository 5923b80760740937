"""The installed `seealso` command, in processes of its own."""

import json
import os
import subprocess
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.servers.forking import SEEALSO, STARTER
from tests.servers.processes import Process, free_port, wait_for
from tests.support.events import NO_MODEL, as_bytes

TOKEN = "a-token-for-tests"


def clean_environment(**more):
    return {name: value for name, value in os.environ.items() if not name.startswith("SEEALSO_")} | more


class Command:
    def __init__(self, folder):
        self.folder, self.data, self.config = folder, folder / "data", folder / "settings.toml"
        self.prefix = f"test-{uuid.uuid4().hex[:8]}"
        self.environment = {}
        self.configure()

    def beside(self, name):
        """Another site with the same settings, and a data folder of its own."""
        (self.folder / name).mkdir()
        other = Command(self.folder / name)
        other.prefix, other.config = self.prefix, self.config
        return other

    def configure(self, toml=""):
        model = "" if "[embedding]" in toml else NO_MODEL
        self.config.write_text(f'prefix = "{self.prefix}"\n{toml}\n{model}', encoding="utf-8")

    def line(self, *arguments):
        return [SEEALSO, *map(str, arguments), "--data", str(self.data), "--config", str(self.config)]

    def run(self, *arguments, status=0, **options):
        return run(self.line(*arguments), status, cwd=self.folder, **{"env": self.environment} | options)

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    def similar(self, *arguments):
        return [entry["id"] for entry in self.json("similar", *arguments)["items"]]

    def write(self, *events, name="events.jsonl"):
        (self.folder / name).write_bytes(b"".join(as_bytes(event) + b"\n" for event in events))
        return self.folder / name

    def load(self, *events, status=0):
        return self.run("import", self.write(*events).name, status=status)

    def serve(self, *arguments):
        port = free_port()
        server = Server(self.folder, self.line("serve", "--port", port, *arguments), port)
        server.environment |= self.environment
        return server


def finish(line, env=None, timeout=600, input="", cwd=None):
    """Run a program to its end, whatever its status."""
    with TemporaryDirectory() as folder:
        given, out, err = (Path(folder, name) for name in ("in", "out", "err"))
        given.write_text(input, encoding="utf-8")
        process = STARTER.start(line, out, err, given, clean_environment(COLUMNS="120") | (env or {}), cwd)
        try:
            status = process.wait(timeout)
        finally:
            process.kill()
        return subprocess.CompletedProcess(line, status, out.read_text("utf-8"), err.read_text("utf-8"))


def run(line, status=0, **options):
    done = finish(line, **options)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done


class Server(Process):
    def __init__(self, folder, line, port):
        super().__init__(folder, line)
        self.environment = clean_environment(SEEALSO_TOKEN=TOKEN)
        self.port = port
        # There is no TLS to verify, and loading the certificates is slow.
        options = {"base_url": f"http://127.0.0.1:{port}", "trust_env": False, "timeout": 60, "verify": False}
        self.stranger, self.client = httpx.Client(**options), httpx.Client(**options)
        self.client.headers["Authorization"] = f"Bearer {TOKEN}"

    def answers(self):
        try:
            return self.stranger.get("/healthz").status_code == 200
        except httpx.TransportError:
            return False

    def status(self):
        return self.client.get("/status").json()

    def idle(self):
        return wait_for(lambda: (status := self.status())["idle"] and status, "the server to be idle")

    def post(self, *events):
        return self.client.post("/events", content=b"\n".join(map(as_bytes, events)))

    def send(self, *events):
        assert self.post(*events).status_code == 202
        return self.idle()

    def similar(self, id, **query):
        reply = self.client.get("/similar", params={"id": id, **query}).raise_for_status()
        return [entry["id"] for entry in reply.json()["items"]]

    def feed(self, reader):
        return [entry["id"] for entry in self.client.get("/feed", params={"reader": reader}).json()["items"]]

    def lists(self, context="default"):
        lines = self.client.get("/export", params={"context": context}).content.splitlines()
        return {stored["id"]: stored["items"] for stored in map(json.loads, lines)}


BROWSER = {"user-agent": "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:139.0) Gecko/20100101 Firefox/139.0"}


def anonymous(number):
    return f"anon-{number:032x}"


def workers(folder, how_many, toml, kafka, redis):
    """Servers that share one prefix, each with a data folder of its own. They are not started yet."""
    commands = []
    for number in range(how_many):
        (own := folder / f"worker{number}").mkdir()
        commands.append(command := Command(own))
        command.prefix = commands[0].prefix
        command.configure(toml)
    return commands, [
        command.serve("--share", "--kafka", kafka.address, "--redis", redis.url) for command in commands
    ]
