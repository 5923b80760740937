"""Installs the project into .venv, with nothing but the standard library."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_VENV = ROOT / ".venv"
_PROGRAMS = _VENV / ("Scripts" if os.name == "nt" else "bin")


def install(extras: str = "") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before pip can check it
        sys.exit(f"seealso needs Python 3.11 or later; this is {sys.version.split()[0]}")
    if not any(_PROGRAMS.glob("pip*")):
        venv.create(_VENV, with_pip=True, symlinks=os.name != "nt")
    print(f"Installing seealso into {_VENV}", flush=True)
    run("python", "-m", "pip", "install", "--quiet", "-c", "constraints.txt", "-e", f".{extras}")


def start(program: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """Start one of the environment's programs in the project's folder."""
    return subprocess.Popen([str(_PROGRAMS / program), *arguments], cwd=ROOT)


def run(program: str, *arguments: str) -> None:
    """Run it to its end, and end this script if it fails."""
    with start(program, *arguments) as process:
        if status := process.wait():
            sys.exit(status)
