"""The package as users get it, away from the checkout."""

import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.command import run
from tests.support.events import NO_MODEL
from tests.support.pages import SONGS, STORM, article

ROOT = Path(__file__).parents[2]
AWAY = {"PYTHONPATH": ""}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from what the image copies."""
    source, built = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("wheel")
    for name in (
        line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")
    ):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", built, source])
    shutil.rmtree(source)
    return next(built.glob("*.whl"))


def install(wheel, venv, *options):
    run([sys.executable, "-m", "venv", "--without-pip", venv])
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    run([*pip, "install", "--quiet", "--no-compile", *options, wheel], env=AWAY)
    return venv / "bin/seealso"


def links_a_built_site(seealso, folder):
    pages = {
        "storm": ("Ferry stays in", STORM),
        "calm": ("Ferry sails", f"{STORM} It has."),
        "choir": ("Choir", SONGS),
    }
    for name, (title, text) in pages.items():
        (folder / "public" / name).mkdir(parents=True)
        (folder / "public" / name / "index.html").write_text(article(title, text))
    (folder / "seealso.toml").write_text(NO_MODEL)
    run([seealso, "import", "--sync", "public/"], cwd=folder, env=AWAY)
    run([seealso, "export", "--into", "public/"], cwd=folder, env=AWAY)
    slot = (folder / "public/storm/index.html").read_text().partition("<aside")[2]
    assert (
        slot.partition('href="')[2].startswith('../calm/"') and "Ferry sails" in slot and "hidden" not in slot
    )


def test_the_wheel_links_a_built_site_with_the_tests_own_dependencies(wheel, tmp_path):
    seealso = install(wheel, tmp_path / "venv", "--no-deps")
    # Python reads no .pth file in a folder that is added like this, so the checkout stays out of reach.
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    # With the sources' times, numba takes the compiled kernels, and need not compile them again.
    kernels = "recsys_core/kernels"
    for source in (packages / kernels).glob("*.py"):
        shutil.copystat(ROOT / kernels / source.name, source)
    (cache := packages / kernels / "__pycache__").mkdir()
    for compiled in (ROOT / kernels).glob("__pycache__/*.nb[ic]"):
        shutil.copy(compiled, cache)
    links_a_built_site(seealso, tmp_path)


@pytest.mark.slow
def test_the_wheel_with_only_the_dependencies_that_it_names_runs_the_demo_too(wheel, tmp_path):
    seealso = install(wheel, tmp_path / "venv", "-c", ROOT / "constraints.txt")
    links_a_built_site(seealso, tmp_path)
    (tmp_path / "empty").mkdir()

    shown = run([seealso, "demo"], cwd=tmp_path / "empty", env=AWAY).stdout
    own_list, entered, why = (shown.partition(f"\n{step}. ")[2].partition("\n\n")[0] for step in (3, 4, 5))
    assert (
        "Tomatoes on a balcony" in own_list and "Tomatoes on a balcony" in entered and "raspberry pi" in why
    )
    assert " ms later" in shown and "all exact" in shown
    assert "like flat-loaf" in shown.partition("\n8. ")[2]
    assert not any((tmp_path / "empty").iterdir())
