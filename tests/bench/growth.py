"""Inputs that grow in one way each, to show that ten times the input costs about ten times as much.

These series count processor time, so that the disk's flushes do not hide a costly algorithm.
"""

import shutil
import statistics
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fixtures.binaries import Library, Module
from fixtures.loader import run
from fixtures.wheels import make_wheel
from tests.bench.measure import print_table
from tests.bench.sections import WHEELFIX

FACTOR = 10
ALLOWED_GROWTH = 15
# GNU time counts hundredths of a second, so a ratio to anything shorter than this is noise.
SHORTEST_SECONDS = 0.05
OPEN_FILE_LIMIT = 64
SMALL = ["-nostdlib", "-s", "-Wl,-z,noseparate-code"]


def soname(number: int) -> str:
    return f"libn{number:06}.so"


def renumbered(binary, number: int) -> bytes:
    """Thousands of files are made from one compiled for number 0, since the names are as long."""
    return binary.compile().replace(soname(0).encode(), soname(number).encode())


def library(number: int) -> bytes:
    return renumbered(Library(soname(0), flags=SMALL), number)


def module(number: int, runpath: str | None = None) -> bytes:
    return renumbered(Module("ext", needs=[soname(0)], runpath=runpath, flags=SMALL), number)


def install(folder: Path, name: str, members: dict, **options) -> None:
    wheel = make_wheel(folder, name, members, compression=zipfile.ZIP_STORED, **options)
    shutil.unpack_archive(wheel, folder / "site-packages", "zip")
    wheel.unlink()


# Each of these fills `folder` and returns wheelfix's arguments.


def healthy_wheels(folder: Path, count: int) -> list:
    for n in range(count):
        modules = {f"d{n}/s{part}/ext.so": module(n, "$ORIGIN/..") for part in range(50)}
        make_wheel(folder, f"d{n}", {f"d{n}/{soname(n)}": library(n), **modules})
    return ["check", folder]


def broken_distributions(folder: Path, count: int) -> list:
    for n in range(count):
        install(folder, f"d{n}", {f"d{n}/ext.so": module(n), f"d{n}/lib/{soname(n)}": library(n)})
    return [folder / "site-packages"]


def modules_without_their_library(folder: Path, count: int) -> list:
    install(folder, "d", {f"d/s{n}/ext.so": module(0) for n in range(count)})
    return ["check", folder / "site-packages"]


def libraries_of_one_name(folder: Path, count: int) -> list:
    for n in range(count):
        build = library(0) + b"\0" * (n % 7)
        install(folder, f"d{n}", {f"d{n}/ext.so": module(0, "$ORIGIN"), f"d{n}/{soname(0)}": build})
    return ["check", folder / "site-packages"]


def chain_of_requirements(folder: Path, count: int) -> list:
    for n in range(count):
        members = {f"d{n}/ext.so": module(n, "$ORIGIN"), f"d{n}/{soname(n)}": library(n)}
        install(folder, f"d{n}", members, requires=[f"d{n - 1}", f"d{n // 2}"] if n else [])
    return ["check", folder / "site-packages"]


def entries_for_one_file(folder: Path, count: int) -> list:
    needy = Module("ext", needs=[soname(n) for n in range(count)], flags=SMALL)
    libraries = {f"d/s{n}/{soname(n)}": library(n) for n in range(count)}
    install(folder, "d", {"d/ext.so": needy, **libraries})
    return ["--dry-run", folder / "site-packages"]


def chain_of_libraries(folder: Path, count: int) -> list:
    link = Library(soname(0), needs=[soname(999999)], flags=SMALL)
    members = {f"d/s{count}/{soname(count)}": library(count), "d/ext.so": module(0)}
    for n in range(count):
        content = renumbered(link, n).replace(soname(999999).encode(), soname(n + 1).encode())
        members[f"d/s{n}/{soname(n)}"] = content
    install(folder, "d", members)
    return ["--dry-run", folder / "site-packages"]


def many_arguments(folder: Path, count: int) -> list:
    arguments = broken_distributions(folder, count)
    return ["check", "--json", *(f"--exclude=libabsent{n}.so" for n in range(count)), *arguments]


def broken_wheels(folder: Path, count: int) -> list:
    for n in range(count):
        members = {f"d{n}/ext.so": module(n), f"d{n}/lib/{soname(n)}": library(n)}
        make_wheel(folder / "wheels", f"d{n}", members)
    return ["-w", folder / "repaired", folder / "wheels"]


@dataclass(frozen=True)
class Series:
    title: str
    fill: Callable[[Path, int], list]
    smallest: int
    status: int = 0


SERIES = [
    Series("Wheels of 50 modules, checked", healthy_wheels, 20),
    Series("Distributions, repaired in place", broken_distributions, 80),
    Series("Modules that miss one library, checked", modules_without_their_library, 500, status=1),
    Series("Libraries of one name, checked", libraries_of_one_name, 200),
    Series("Distributions in a chain of requirements, checked", chain_of_requirements, 200),
    Series("Search-path entries for one file, planned", entries_for_one_file, 40),
    Series("Libraries in a chain, each out of reach, planned", chain_of_libraries, 20),
    Series("Findings and options, as JSON", many_arguments, 100, status=1),
]


def cost_of(bench, series: Series, count: int) -> tuple[float, float]:
    """The median processor time in seconds, and the highest peak of memory in MiB."""
    original, copy, figures = (bench.folder / name for name in ("original", "input", "figures"))
    arguments = series.fill(copy, count)
    copy.rename(original)
    seconds, peaks = [], []
    for _ in range(bench.runs):
        run(["cp", "-al", original, copy]).succeeded()  # a repair writes into no existing file
        timed = ["/usr/bin/time", "-qf%U %S %M", "-o", figures, WHEELFIX, *arguments]
        outcome = run(timed, timeout=3600)
        if outcome.code != series.status:
            raise RuntimeError(str(outcome))
        user, system, peak = map(float, figures.read_text().split())
        seconds.append(user + system)
        peaks.append(peak / 1024)
        shutil.rmtree(copy)
    shutil.rmtree(original)
    return statistics.median(seconds), max(peaks)


def few_open_files(bench) -> None:
    count = 2 * OPEN_FILE_LIMIT
    limited = ["sh", "-c", f'ulimit -n {OPEN_FILE_LIMIT} && exec "$@"', "sh", WHEELFIX]
    for what, fill in [("wheels", broken_wheels), ("distributions", broken_distributions)]:
        status = run([*limited, *fill(bench.folder / what, count)]).code
        goal = f"Exit status of a repair of {count} {what} with {OPEN_FILE_LIMIT} open files"
        bench.goal(goal, abs(status), at_most=0)  # a signal makes it negative


def all_series(bench) -> None:
    rows = []
    for series in SERIES:
        counts = (series.smallest, FACTOR * series.smallest)
        (short, low), (long, high) = (cost_of(bench, series, count) for count in counts)
        figures = (f"{counts[0]:,} → {counts[1]:,}", f"{short:.2f} → {long:.2f}")
        rows.append([series.title, *figures, f"{low:.0f} → {high:.0f}"])
        for what, growth in [("time", long / max(short, SHORTEST_SECONDS)), ("memory", high / low)]:
            bench.goal(f"{series.title}: growth of {what}", growth, at_most=ALLOWED_GROWTH)
    print_table("Ten times the input", ["Series", "Count", "Processor seconds", "Peak MiB"], rows)
    few_open_files(bench)
