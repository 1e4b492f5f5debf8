"""Times wheelfix beside its peers and prints Markdown tables.

The full run takes about 45 minutes on two cores and needs 20 GB of free disk in TMPDIR.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from fixtures.loader import run
from tests.bench import bundling, growth, sections
from tests.bench.measure import hardware, print_table
from tests.real import stacks
from tests.real.downloads import download, pick

WHEELS = {
    "torch": lambda: pick(stacks.torch_1_13(), "torch")[0],
    "cudnn": lambda: download("nvidia-cudnn-cu11==8.5.0.96")[0],
    "tensorflow": lambda: download("tensorflow==2.16.1")[0],
    "small": lambda: download("mkl_random==1.2.10")[0],
}
SECTIONS = (
    "tools",
    "bundle-torch",
    "bundle-libavformat",
    "jobs",
    "scaling",
    "in-place",
    "check",
    "growth",
)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument(
        "--wheels",
        nargs="+",
        choices=WHEELS,
        default=list(WHEELS),
        help="the first is also the one for jobs, scaling and in-place",
    )
    parser.add_argument("--runs", type=int, default=5, help="runs for each median (default 5)")
    parser.add_argument("--no-peers", action="store_true", help="skip auditwheel and patchelf")
    return parser.parse_args()


def run_section(bench, section, arguments):
    first = arguments.wheels[0]
    if section == "tools":
        for name in arguments.wheels:
            sections.compare_tools(
                bench, WHEELS[name](), with_peers=not arguments.no_peers, with_goals=name == "torch"
            )
    elif section == "bundle-torch":
        bundling.torch(bench, with_peers=not arguments.no_peers)
    elif section == "bundle-libavformat":
        bundling.libavformat(bench, with_peers=not arguments.no_peers)
    elif section == "jobs":
        sections.jobs(bench, WHEELS[first]())
    elif section == "scaling":
        sections.scaling(bench, WHEELS[first]())
    elif section == "in-place" and first == "small":
        sections.in_place(bench, stacks.mkl_random(), "3.11")
    elif section == "in-place":
        sections.in_place(bench, stacks.torch_1_13(), "3.7")
    elif section == "growth":
        growth.all_series(bench)
    else:
        sections.check(bench)


def versions():
    commands = [[sections.WHEELFIX, "-V"], ["auditwheel", "-V"], ["patchelf", "--version"]]
    lines = [run(command).succeeded() for command in [*commands, ["wheel", "version"]]]
    return ", ".join(" ".join(line.split()[:2]) for line in lines)


def main():
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="wheelfix-bench-") as scratch:
        print(f"{hardware(Path(scratch))}. {versions()}.")
        print(f"Warm cache. Peers and ldd run once; the rest is the median of {arguments.runs}.\n")
        bench = sections.Bench(Path(scratch, "section"), arguments.runs)
        for section in arguments.sections:
            bench.folder.mkdir()
            run_section(bench, section, arguments)
            shutil.rmtree(bench.folder)
    if bench.goals:
        print_table("Goals", ["Goal", "Measured", "Bound", "Met"], bench.goals)


main()
