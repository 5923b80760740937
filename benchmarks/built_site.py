"""The two commands on a built site, beside a script that extracts the articles and applies TF-IDF."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.catalogue import Catalogue
from benchmarks.timing import Result, duration, progress, seconds
from tests.support.command import Command
from tests.support.pages import article, canonical, meta
from tests.support.sources import write

SIZES = 500, 10_000
_WORDS, _MENU = 800, "".join(f'<li><a href="/tags/{n}/">Subject {n}</a></li>' for n in range(100))
_PEER = """
import sys, pathlib, numpy, trafilatura
from sklearn.feature_extraction.text import TfidfVectorizer
files = pathlib.Path(sys.argv[1]).rglob("*.html")
texts = [trafilatura.extract(file.read_text(), fast=True) for file in files]
vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
for start in range(0, len(texts), 500):
    numpy.argpartition(-(vectors[start : start + 500] @ vectors.T).toarray(), 6)
"""


def _build(catalogue: Catalogue, folder: Path, edited: int = -1) -> None:
    for number in range(catalogue.size):
        event = catalogue.event(number, _WORDS + (number == edited))
        words = event["text"].split()
        text = "</p><p>".join(" ".join(words[start : start + 80]) for start in range(0, len(words), 80))
        text += "".join(f' <a href="{link}">See</a>' for link in event["links"])
        head = canonical(f"https://example.org{event['url']}/")
        head += "".join(meta("article:tag", label) for label in event["labels"])
        page = article(event["title"], text, head).replace("</nav>", f"<ul>{_MENU}</ul></nav>")
        write(folder, {f"articles/{number}/index.html": page})


def _measure(catalogue: Catalogue, folder: Path) -> Iterator[Result]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    command, public, size = Command(folder), folder / "public", catalogue.size
    importing, exporting = ("import", "--sync", public), ("export", "--into", public)

    def timed(*commands: tuple[object, ...]) -> str:
        return "; ".join(duration(seconds(lambda one=one: command.run(*one))) for one in commands)

    _build(catalogue, public)
    peer = seconds(lambda: subprocess.run([sys.executable, "-c", _PEER, public], check=True))
    beside = f"trafilatura and TF-IDF, writing nothing: {duration(peer)}"
    yield Result(
        "A built site: the first `import`; `export --into`", size, timed(importing, exporting), beside
    )
    _build(catalogue, public, edited=0)
    yield Result("The same after another build, with one page edited", size, timed(importing, exporting))


def measure(work: Path) -> Iterator[Result]:
    progress("compiling the kernels")
    list(_measure(Catalogue(100), work / "built-site"))
    for size in SIZES:
        yield from _measure(Catalogue(size), work / "built-site")
