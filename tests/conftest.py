import pytest
from hypothesis import settings

from tests.servers.forking import STARTER
from tests.servers.processes import RedisServer
from tests.servers.shared_broker import shared_broker
from tests.support.command import Command
from tests.support.site import Site
from tests.support.slow import WithoutSlowTests

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
STARTER.forks = True


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that are marked slow")


def pytest_configure(config):
    if not config.getoption("all"):
        config.pluginmanager.register(WithoutSlowTests())


@pytest.fixture
def fresh_processes(monkeypatch):
    """For a test of how a process starts or ends, or that needs another seed of `hash` in each."""
    monkeypatch.setattr(STARTER, "forks", False)


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    site.close()


@pytest.fixture
def command(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def kafka(tmp_path_factory, worker_id):
    base = tmp_path_factory.getbasetemp()
    common = base if worker_id == "master" else base.parent
    with shared_broker(common, tmp_path_factory.mktemp("kafka")) as broker:
        yield broker
