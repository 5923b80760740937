import os

import pytest

from tests.servers.processes import program


@pytest.fixture(scope="session")
def folder_with_hugo(tmp_path_factory):
    """Hugo alone, since its own folder also has a Python and a Java."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "hugo").symlink_to(program("hugo"))
    return folder


@pytest.fixture(autouse=True)
def hugo_on_the_path(monkeypatch, folder_with_hugo):
    monkeypatch.setenv("PATH", str(folder_with_hugo), prepend=os.pathsep)
