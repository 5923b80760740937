"""Runs the benchmarks, and prints each result as a row of a Markdown table."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    backfill,
    built_site,
    event_cost,
    feeds,
    importing,
    index,
    lists,
    peers,
    service,
    stream,
    workers,
)
from benchmarks.catalogue import Catalogue
from benchmarks.timing import Result

PARTS = (
    "import",
    "index",
    "peers",
    "site",
    "service",
    "feeds",
    "lists",
    "event",
    "stream",
    "live",
    "backfill",
    "workers",
)
_MOST_FOR_ALL_PARTS = 100_000  # a larger catalogue has only the index step, beside faiss flat


def in_memory(parts: list[str], catalogue: Catalogue) -> Iterator[Result]:
    flat = peers.Flat(catalogue, index.PUBLISHES)
    if "index" in parts:
        yield from index.measure(catalogue, flat)
    if "peers" in parts:
        yield from peers.measure(flat, approximate=catalogue.size <= _MOST_FOR_ALL_PARTS)


def results(options: argparse.Namespace, work: Path) -> Iterator[Result]:
    parts, sizes, rates = options.parts, options.sizes, options.rates
    catalogue = Catalogue(min(max(sizes), _MOST_FOR_ALL_PARTS))
    if "import" in parts:  # first, since a child's peak memory counts from that of this process
        imported = Catalogue(max(sizes)) if options.whole else catalogue
        yield from importing.measure(imported, work, options.beside, options.whole)
    for size in sizes if {"index", "peers"} & {*parts} else ():
        yield from in_memory(parts, Catalogue(size))
    if "site" in parts:
        yield from built_site.measure(work)
    if "service" in parts:
        yield from service.measure(catalogue, work)
        yield from service.measure_small_site(work)
    if "feeds" in parts:
        yield from feeds.measure(catalogue, work)
    for size in (1_000, catalogue.size) if "lists" in parts else ():
        yield from lists.measure(Catalogue(size), work)
    if "event" in parts:
        yield from event_cost.measure(catalogue, work)
    if "stream" in parts:
        yield from stream.measure(catalogue, work, rates)
    if "live" in parts:
        yield from service.measure_live_publishes(catalogue, work)
    if "backfill" in parts:
        yield from backfill.measure(work)
    if "workers" in parts:
        yield from workers.measure(work)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--rates", nargs="+", type=int, default=stream.RATES, help="of feedback, a second")
    parser.add_argument("--work", type=Path, help="a folder that keeps imported catalogues for the next run")
    parser.add_argument("--beside", metavar="REV", help="a commit that the part `import` also runs")
    parser.add_argument(
        "--whole", action="store_true", help="`import` takes the largest size, then verifies and restarts"
    )
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = (options.work or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        print("| Work | Items | Result | Beside |\n|---|---|---|---|")
        for work, items, ours, beside in results(options, folder):
            print(f"| {work} | {items:,} | {ours} | {beside} |", flush=True)


main()
