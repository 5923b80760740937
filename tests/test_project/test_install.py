"""The package as users get it, away from the checkout."""

import shutil
import sys
from pathlib import Path

from tests.support.command import run

ROOT = Path(__file__).parents[2]


def test_a_wheel_built_from_what_the_image_copies_runs_the_demo(tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    for name in (
        line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")
    ):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, source])
    run([sys.executable, "-m", "venv", tmp_path / "venv"])
    (wheel,) = tmp_path.glob("*.whl")
    run(
        [
            tmp_path / "venv/bin/pip",
            "install",
            "--quiet",
            "--no-compile",
            "-c",
            source / "constraints.txt",
            wheel,
        ]
    )
    shutil.rmtree(source)
    (tmp_path / "empty").mkdir()

    shown = run([tmp_path / "venv/bin/seealso", "demo"], cwd=tmp_path / "empty").stdout
    own_list, entered, why = (shown.partition(f"\n{step}. ")[2].partition("\n\n")[0] for step in (3, 4, 5))
    assert (
        "Tomatoes on a balcony" in own_list and "Tomatoes on a balcony" in entered and "raspberry pi" in why
    )
    assert " ms later" in shown and "all exact" in shown
    assert "like flat-loaf" in shown.partition("\n8. ")[2]
    assert not any((tmp_path / "empty").iterdir())
