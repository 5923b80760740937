"""Installs programs from conda-forge, Kafka with Maven, and Chromium, into .tools."""

import asyncio
import os
import shutil
import subprocess
from pathlib import Path

from tests.servers.chromium import install_chromium

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
PROGRAMS = TOOLS / "conda" / "bin"
KAFKA_JARS = TOOLS / "kafka"
PHP = TOOLS / "php" / "bin" / "php"  # apart from the other programs, since it would hold Java back

PACKAGES = ["redis-server=8", "openjdk=21", "maven=3.9", "docker-compose", "hugo"]
POM = Path(__file__).with_name("pom.xml")
# conda-forge's Java brings its own certificates, which lack those that a company's proxy needs.
SYSTEM_TRUST = [Path("/etc/ssl/certs/java/cacerts"), Path("/etc/pki/java/cacerts")]


async def install_programs(packages, folder):
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


def install_kafka():
    shutil.rmtree(KAFKA_JARS, ignore_errors=True)
    trust = [f"-Djavax.net.ssl.trustStore={path}" for path in SYSTEM_TRUST if path.exists()]
    environment = {
        **os.environ,
        "JAVA_HOME": str(TOOLS / "conda" / "lib" / "jvm"),
        "MAVEN_OPTS": " ".join([*trust[:1], os.environ.get("MAVEN_OPTS", "")]),
    }
    goal = ["dependency:copy-dependencies", f"-DoutputDirectory={KAFKA_JARS}"]
    options = ["--quiet", "--batch-mode", "--update-snapshots", f"-Dmaven.repo.local={TOOLS / 'maven'}"]
    subprocess.run([PROGRAMS / "mvn", *options, "-f", POM, *goal], env=environment, check=True)


def main():
    wanted, installed = f"{TOOLS}\n{PACKAGES}\n{POM.read_text()}", TOOLS / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing Kafka, Redis, Hugo and docker-compose into {TOOLS}", flush=True)
        asyncio.run(install_programs(PACKAGES, TOOLS / "conda"))
        install_kafka()
        installed.write_text(wanted)
    if not PHP.exists():
        print(f"Installing PHP into {TOOLS}", flush=True)
        asyncio.run(install_programs(["php=8"], TOOLS / "php"))
    install_chromium(TOOLS)


if __name__ == "__main__":
    main()
