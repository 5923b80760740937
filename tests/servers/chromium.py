"""Finds Chromium, or installs it into .tools without root."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path


def launch_options(tools):
    """For Playwright."""
    if found := _own_browser():
        return {"executable_path": found}
    if not _is_debian():
        return {}
    root = tools / "chromium"
    libraries = ":".join(str(folder) for folder in root.glob("**/lib/*-linux-*") if folder.is_dir())
    libraries += "".join(f":{folder}" for folder in root.glob("usr/lib/*-linux-*/pulseaudio"))
    return {
        "executable_path": root / "usr/lib/chromium/chromium-headless-shell",
        "env": os.environ | {"LD_LIBRARY_PATH": libraries, "FONTCONFIG_FILE": str(root / "fonts.conf")},
    }


def install_chromium(tools):
    if _own_browser():
        return
    if _is_debian():
        _unpack_debians(tools / "chromium")
    else:
        subprocess.run(
            [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"], check=True
        )


def _own_browser():
    return os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")


def _is_debian():
    return Path("/etc/os-release").exists() and platform.freedesktop_os_release()["ID"] == "debian"


def _unpack_debians(root):
    """It comes with the libraries that the machine lacks, which Playwright's own download does not."""
    if (root / "fonts.conf").exists():
        return
    print(f"Installing Chromium into {root}", flush=True)
    work = root / "apt"
    for folder in ("lists/partial", "archives/partial"):
        (work / folder).mkdir(parents=True, exist_ok=True)
    options = [f"Dir::State::Lists={work / 'lists'}", f"Dir::Cache={work}", "Debug::NoLocking=1"]
    apt = ["apt-get", "-qq", *(f"-o{option}" for option in options)]
    packages = ["chromium-headless-shell", "fonts-dejavu-core"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run(
        [*apt, "install", "--reinstall", "--download-only", "--no-install-recommends", *packages], check=True
    )
    for package in work.glob("archives/*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    shutil.rmtree(work)
    fonts = f"<dir>{root}/usr/share/fonts</dir><cachedir>{root}/font-cache</cachedir>"
    (root / "fonts.conf").write_text(
        f'<fontconfig><include ignore_missing="yes">/etc/fonts/fonts.conf</include>{fonts}</fontconfig>'
    )
