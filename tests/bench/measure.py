"""Timing a command, and printing the results."""

import os
import platform
import re
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from fixtures.loader import run

MIB = 1 << 20


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float
    """The largest resident set of any one process."""
    cpu_seconds: float
    """In all its threads and children. A busy machine changes it less than it does `seconds`."""
    runs: tuple[float, ...] = ()
    """The seconds of each run, where `seconds` is their median."""

    @property
    def timing(self) -> str:
        spread = f" ({min(self.runs):.2f}-{max(self.runs):.2f})" if len(self.runs) > 1 else ""
        return f"{self.seconds:.2f}{spread}"


def time_once(command) -> Cost:
    # An earlier command's unwritten pages would be charged to this one.
    os.sync()
    variables = {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"}
    # A child of Python starts with Python's peak memory; a child of GNU time does not.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        outcome = run(
            ["/usr/bin/time", "-qf%M %U %S", "-o", peak.name, *command], variables, timeout=3600
        )
        seconds = time.perf_counter() - start
        if outcome.code != 0:
            raise RuntimeError(str(outcome))
        kib, user, system = map(float, peak.read().split())
        return Cost(seconds, kib / 1024, user + system)


def time_in_turns(commands: dict, runs, *, reset=lambda: None) -> dict:
    """Each command's median time and highest peak. `reset` runs, untimed, before each run.

    The commands take turns, so that a slow minute on a shared machine falls on all of them.
    """
    costs = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            reset()
            costs[name].append(time_once(command))
    return {
        name: Cost(
            statistics.median(c.seconds for c in each),
            max(c.peak_mib for c in each),
            statistics.median(c.cpu_seconds for c in each),
            tuple(c.seconds for c in each),
        )
        for name, each in costs.items()
    }


def warm(path: Path):
    """Reads a file into the page cache, so that the first tool does not pay for the disk."""
    with path.open("rb") as file:
        while file.read(8 * MIB):
            pass


def print_table(title, header, rows, *, text_columns=1):
    rule = ["---" if index < text_columns else "--:" for index in range(len(header))]
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, rule, *rows)]
    print(f"### {title}", "", *lines, "", sep="\n", flush=True)


def hardware(folder: Path) -> str:
    processor = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", processor, re.MULTILINE)
    sha = "with" if re.search(r"\b(sha_ni|sha2)\b", processor) else "without"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    file_system = run(["df", "--output=fstype", folder]).succeeded().split()[-1]
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{sha} SHA instructions, {memory:.0f} GiB of memory, {file_system}, "
        f"Linux {platform.release()}"
    )
