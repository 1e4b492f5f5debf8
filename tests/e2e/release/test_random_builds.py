"""--bundle on seeded random builds, with the real loader as the judge.

WHEELFIX_SEEDS=1000:3000 runs those seeds in place of the usual ones.
"""

import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from fixtures.builds import Build, random_build
from fixtures.command import Report
from fixtures.loader import run
from fixtures.record import wheel_record_problems
from fixtures.tree import snapshot, write_tree
from fixtures.wheels import read_members

CHOSEN_SEEDS = os.environ.get("WHEELFIX_SEEDS")


def seeds(count: int) -> range:
    return range(*map(int, CHOSEN_SEEDS.split(":"))) if CHOSEN_SEEDS else range(count)


def bundle(wheelfix, build: Build, wheel: Path, folder: Path) -> Report:
    options = [f"--include={name}" for name in build.included]
    return wheelfix("--bundle", "--json", *options, "-w", folder, wheel, env=build.variables)


def took_the_linked_build(report: Report) -> bool:
    """Of two builds, --bundle takes the one that a search path names, as auditwheel does. Under
    LD_LIBRARY_PATH the input ran with the other, which may open other plug-ins."""
    return any("two builds" in note["message"] for note in report.findings(code="several-copies"))


def test_the_output_loads_without_the_machine_or_nothing_is_written(wheelfix, tmp_path):
    seen = Counter()
    for seed in seeds(20):
        base = tmp_path / str(seed)
        build = random_build(seed, base / "machine")
        wheel = build.write(base / "dist")
        loaded = build.results(wheel, base / "prefix", on_machine=True)
        write_tree(base / "out", {"app-1.0-earlier.whl": "an earlier release"})
        before = snapshot(base)
        report = bundle(wheelfix, build, wheel, base / "out")
        if report.code:
            assert snapshot(base) == before, f"seed {seed}"
            seen.update(withheld=1)
        else:
            (output,) = report.outputs
            shutil.rmtree(build.machine)
            loads = build.results(output, base / "prefix", on_machine=False)
            assert loaded.keys() <= loads.keys() or took_the_linked_build(report), f"seed {seed}"
            assert wheel_record_problems(output) == []
            assert not any(bytes(build.machine) in data for data in read_members(output).values())
            seen.update(roots=len(loaded), copies=len(report.changes(kind="bundled")))
        shutil.rmtree(base)
    print(seen)
    if not CHOSEN_SEEDS:  # both outcomes must be common, or the property means little
        assert min(seen["withheld"], seen["roots"] // 3, seen["copies"] // 3) >= 4


@pytest.mark.real
def test_ours_loads_wherever_auditwheels_does(wheelfix, tmp_path):
    seen = Counter()
    for seed in seeds(520):
        base = tmp_path / str(seed)
        build = random_build(seed, base / "machine")
        wheel = build.write(base / "dist")
        command = [sys.executable, "-m", "auditwheel", "repair", "-w", base / "theirs", wheel]
        theirs = run(command, {**os.environ, **build.variables})
        ours = bundle(wheelfix, build, wheel, base / "ours")
        shutil.rmtree(build.machine)

        def works(code: int, folder: str, base: Path = base, build: Build = build) -> bool:
            outputs = [] if code else list((base / folder).iterdir())
            results = [build.results(one, base / "prefix", on_machine=False) for one in outputs]
            return [list(printed) for printed in results] == [build.roots]

        verdicts = works(theirs.code, "theirs"), works(ours.code, "ours")
        assert verdicts != (True, False), f"seed {seed}\n{ours}"
        seen.update([verdicts])
        shutil.rmtree(base)
    print(f"(auditwheel's works, ours works): {dict(seen)}", file=sys.stderr)
    assert CHOSEN_SEEDS or seen[True, True] >= 50
