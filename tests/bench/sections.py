"""The parts of the benchmark. Each prints a table and notes how it stands against its goals."""

import os
import shutil
import sys
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from fixtures.command import BUILD, Wheelfix
from fixtures.tree import sha256
from tests.bench import generated, peers
from tests.bench.measure import print_table, time_in_turns, time_once, warm
from tests.real import stacks
from tests.real.downloads import download
from tests.real.lab import Lab

WHEELFIX = BUILD / "wheelfix"
FLOOR = BUILD / "tests/tools/floor"
CORES = len(os.sched_getaffinity(0))
# With the scientific stack, these make about 900 ELF files.
MORE_PROJECTS = """
    astropy gevent h5py lxml matplotlib opencv-python-headless pillow pyarrow pycryptodome
    scikit-image statsmodels
"""


@dataclass
class Bench:
    folder: Path
    """Empty at the start of each section."""
    runs: int
    goals: list = field(default_factory=list)

    @property
    def output(self) -> Path:
        return self.folder / "output"

    def clear_output(self):
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir()

    def written(self) -> Path:
        (wheel,) = self.output.iterdir()
        return wheel

    def repair(self, wheel, *options) -> list:
        warm(wheel)
        return [WHEELFIX, "-w", self.output, *options, wheel]

    def time_writers(self, commands, runs=None):
        """What the last command wrote stays in the output folder."""
        return time_in_turns(commands, runs or self.runs, reset=self.clear_output)

    def goal(self, what, value, *, at_most=None, at_least=None):
        met = value <= at_most if at_least is None else value >= at_least
        bound = f"at most {at_most}" if at_least is None else f"at least {at_least}"
        self.goals.append([what, f"{value:.3g}", bound, "yes" if met else "**no**"])


def _describe(wheel):
    with zipfile.ZipFile(wheel) as archive:
        members = archive.infolist()
    packed, unpacked = wheel.stat().st_size / 1e6, sum(m.file_size for m in members) / 1e6
    return f"{packed:,.0f} MB, {len(members):,} members, {unpacked:,.0f} MB unpacked"


def _title(wheel):
    return " ".join(wheel.name.split("-")[:2])


def compare_tools(bench, wheel, *, with_peers, with_goals):
    changes = Wheelfix(bench.folder)("--dry-run", "--json", wheel, expect=0).changes()
    quick = {
        "unzip -t": ["unzip", "-tq", wheel],
        "floor": [FLOOR, wheel, bench.output / "floor", str(CORES)],
        "wheelfix": bench.repair(wheel),
    }
    costs = dict(reversed(bench.time_writers(quick).items()))
    sizes = {"wheelfix": bench.written().stat().st_size}
    by_hand = peers.unzip_patchelf_pack(wheel, bench.output, changes, bench.written())
    slow = {
        "unzip, patchelf, wheel pack": by_hand,
        "auditwheel": peers.auditwheel(wheel, bench.output),
    }
    for tool, command in slow.items() if with_peers else ():
        try:
            costs |= bench.time_writers({tool: command}, runs=1)
            sizes[tool] = bench.written().stat().st_size
        except RuntimeError as failure:
            print(f"{tool} failed, and is left out: {failure}", file=sys.stderr)

    ours = costs["wheelfix"]
    ratio = {tool: cost.seconds / ours.seconds for tool, cost in costs.items()}

    def growth(size):
        return (size / wheel.stat().st_size - 1) * 100

    print_table(
        f"{_title(wheel)}: {_describe(wheel)}, changes: {len(changes)}",
        ["Tool", "Seconds", "Times wheelfix", "Peak MiB", "Output MB", "Growth"],
        [
            [tool, cost.timing, f"{ratio[tool]:.2f}", f"{cost.peak_mib:.0f}"]
            + (
                [f"{size / 1e6:.1f}", f"{growth(size):+.2f}%"]
                if (size := sizes.get(tool))
                else ["", ""]
            )
            for tool, cost in costs.items()
        ],
    )
    if with_goals:
        bench.goal("Repair time over `unzip -t`", 1 / ratio["unzip -t"], at_most=0.5)
        if by_hand_ratio := ratio.get("unzip, patchelf, wheel pack"):
            bench.goal("Times faster than unzip, patchelf, wheel pack", by_hand_ratio, at_least=8)
        bench.goal("Peak MiB", ours.peak_mib, at_most=256)
        bench.goal("Growth in percent", growth(sizes["wheelfix"]), at_most=0.5)


def jobs(bench, wheel):
    rows = []
    for count in sorted({1, CORES, 4 * CORES}):
        cost = bench.time_writers({count: bench.repair(wheel, f"-j{count}")}, runs=1)[count]
        digest = sha256(bench.written())[:16]
        rows.append([count, cost.timing, f"{cost.peak_mib:.0f}", digest])
    print_table(
        f"Jobs: {_title(wheel)}, one run each", ["-j", "Seconds", "Peak MiB", "SHA-256"], rows
    )
    bench.goal("Different outputs across `-j`", len({row[-1] for row in rows}), at_most=1)


def scaling(bench, wheel):
    inputs = bench.folder / "inputs"
    pairs = {
        "bytes": lambda times: generated.with_copies(inputs / str(times), wheel, times),
        "members": lambda times: generated.with_members(inputs, 10_000 * times),
        "member size": lambda times: generated.with_one_member(inputs, 100 * times),
    }
    rows = []
    for what, generate in pairs.items():
        made = {times: generate(times) for times in (1, 10)}
        costs = bench.time_writers({times: bench.repair(path) for times, path in made.items()})
        if bench.written().stat().st_size == made[10].stat().st_size:
            raise RuntimeError(f"{made[10].name} was copied, so no repair was measured")
        for times, cost in costs.items():
            figures = [cost.timing, f"{cost.peak_mib:.0f}"]
            rows.append([f"{times} x {what}", _describe(made[times]), *figures])
        shutil.rmtree(inputs)
        small, large = costs.values()
        bench.goal(f"Time at ten times the {what}", large.seconds / small.seconds, at_most=11)
        if what != "members":
            bench.goal(f"Peak MiB at ten times the {what}", large.peak_mib, at_most=256)
    print_table("Scaling", ["Case", "Wheel", "Seconds", "Peak MiB"], rows, text_columns=2)


def in_place(bench, wheels, python):
    lab = Lab(bench.folder, bench.folder / "cache")
    prefix = lab.environment(wheels, python=python).prefix
    targets = lab.wheelfix("--dry-run", "--json", prefix, expect=0).json["targets"]
    edits = [
        (t["path"], c["file"]) for t in targets for c in t["changes"] if c["kind"] == "search-path"
    ]
    files = sorted({Path(*edit) for edit in edits})

    script = 'out=$1; shift; cp --parents "$@" "$out"; sha256sum "$@"; sync'
    commands = {
        "wheelfix": [WHEELFIX, prefix],
        "cp, sha256sum, sync": ["sh", "-ec", script, "sh", bench.output, *files],
    }

    def reset():
        lab.wheelfix("undo", prefix, expect=0)
        bench.clear_output()

    costs = time_in_turns(commands, bench.runs, reset=reset)
    ours, by_hand = costs.values()

    size = sum(file.stat().st_size for file in files)
    _print_pair(f"In place: {len(files)} changed files, {size / 1e6:,.0f} MB", costs)
    bench.goal("In place over cp, sha256sum, sync", ours.seconds / by_hand.seconds, at_most=1.5)


def check(bench):
    science = stacks.scientific() + download(*MORE_PROJECTS.split())
    for name, wheels, bound in ("data science", science, 0.05), ("torch", stacks.torch_2_5(), 0.5):
        lab = Lab(bench.folder / name, bench.folder / "cache")
        lab.folder.mkdir()
        prefix = lab.environment(wheels, split=False).prefix
        files = [path for path in (prefix / "lib").rglob("*") if _is_elf(path)]

        script = 'for file; do ldd -r "$file"; done >/dev/null 2>&1; true'
        (ours,) = time_in_turns({"check": [WHEELFIX, "check", prefix]}, bench.runs).values()
        ldd = time_once(["sh", "-c", script, "sh", *files])

        size = sum(file.stat().st_size for file in files)
        _print_pair(
            f"check, {name}: {len(files)} ELF files, {size / 1e6:,.0f} MB",
            {"wheelfix check": ours, "ldd -r on each file": ldd},
        )
        bench.goal(f"`check` over `ldd -r`, {name}", ours.seconds / ldd.seconds, at_most=bound)
        bench.goal(f"Peak MiB of `check`, {name}", ours.peak_mib, at_most=256)


def _is_elf(path):
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _print_pair(title, costs):
    ours = next(iter(costs.values()))
    rows = [
        [tool, cost.timing, f"{cost.seconds / ours.seconds:.2f}", f"{cost.peak_mib:.0f}"]
        for tool, cost in costs.items()
    ]
    print_table(title, ["Tool", "Seconds", "Times wheelfix", "Peak MiB"], rows)
