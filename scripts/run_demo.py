"""Installs seealso and runs its demo."""

from environment import install, run

install()
run("seealso", "demo")
