"""Compares `wheelfix check` with the real interpreter, on popular packages broken in seeded ways.

The environments, the scenes and the interpreter's verdicts are kept in ~/.cache/wheelfix/breadth,
so a second run only runs wheelfix. A verdict can depend on the machine's own libraries: after
changing those, remove the `verdicts` folders there. Exits with 1 on a false error, or if fewer than
98% of the failing imports are reported.
"""

import argparse
import fcntl
import hashlib
import shlex
import shutil
import sys
from collections import Counter
from pathlib import Path

from fixtures.command import BUILD, Wheelfix
from fixtures.loader import run
from tests.breadth import scenes
from tests.breadth.environment import HOME, Kept, change_files, remembered
from tests.breadth.judge import FAILS, IN_PYTHON, LOADS, PARTLY, judge, survey

GOAL = 0.98
SCENES = 260


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make breadth ARGS=", description=__doc__)
    parser.add_argument("--wheelfix", type=Path, default=BUILD / "wheelfix", help="the program")
    parser.add_argument("--seeds", default=f"0:{SCENES}", help="FIRST:END, or one seed")
    parser.add_argument("--only", choices=scenes.WEIGHTS, help="one environment")
    parser.add_argument("--keep", action="store_true", help="keep a linked copy of each scene")
    parser.add_argument("--verbose", action="store_true", help="print the agreements too")
    return parser.parse_args()


def errors_of(program: Path, prefix: Path) -> dict[tuple, str]:
    """The message of each error, under a key that is the same from run to run."""
    report = Wheelfix(HOME, program.absolute())("check", "--json", prefix)
    assert report.code in (0, 1), report
    errors = report.findings(severity="error")
    assert bool(errors) == (report.code == 1), report
    return {
        (error["code"], error["library"], *error["files"]): " ".join(error["message"].split())
        for error in errors
    }


def keep_scene(kept: Kept, scene: dict, seed: int) -> Path:
    folder = HOME / f"kept/{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    run(["cp", "--archive", "--link", kept.prefix, folder / "prefix"]).succeeded()
    change_files(folder / "prefix", scene, folder / "removed")
    return folder / "prefix"


def try_scene(
    options, kept: Kept, healthy: dict, false_errors: dict, seed: int
) -> tuple[str, bool]:
    """The interpreter's verdict, and whether `check` has an error that it had not before."""
    release = scenes.RELEASES[seed][1] if seed < len(scenes.RELEASES) else ""
    key = f"{seed}-{hashlib.sha256(release.encode()).hexdigest()[:8]}.json"
    scene = remembered(kept.folder / "scenes" / key, lambda: scenes.make_scene(seed, kept, healthy))
    with kept.changed(scene):
        truth = remembered(kept.folder / "verdicts" / key, lambda: judge(kept, healthy, scene))
        errors = errors_of(options.wheelfix, kept.prefix)
    new = [message for error, message in errors.items() if error not in false_errors]

    label = {(FAILS, False): "MISSED", (LOADS, True): "FALSE ERROR"}.get(
        (truth["verdict"], bool(new))
    )
    if label or options.verbose or options.keep:
        print(f"{label or 'agreed'}: seed {seed}, {kept.name}: {scene['story']}")
        print(f"  python: {truth['verdict']}. {truth['why']}")
        print(f"  check: {new[0] if new else 'no error'}")
    if options.keep:
        print(f"  kept in {keep_scene(kept, scene, seed)}")
    elif label:
        again = f"--seeds {seed} --keep --wheelfix {options.wheelfix.absolute()}"
        print(f"  make breadth ARGS={shlex.quote(again)}")
    return truth["verdict"], bool(new)


def main() -> int:
    options = parse_arguments()
    first, _, end = options.seeds.partition(":")
    seeds = range(int(first), int(end) if end else int(first) + 1)
    tally, packages, unhealthy = Counter(), set(), 0
    HOME.mkdir(parents=True, exist_ok=True)
    for name in [options.only] if options.only else scenes.WEIGHTS:
        own_seeds = [seed for seed in seeds if scenes.environment_of(seed) == name]
        if seeds and not own_seeds:
            continue
        with (HOME / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # a scene changes the environment in place
            kept = Kept(name)
            kept.prepare()
            healthy = survey(kept)
            packages |= {package for package in healthy if healthy[package]["imports"]}
            false_errors = errors_of(options.wheelfix, kept.prefix)
            unhealthy += len(false_errors)
            print(
                f"{kept.prefix}: {len(healthy)} binary packages, {len(false_errors)} false errors"
            )
            for message in false_errors.values():
                print(f"  FALSE ERROR: {message}")
            tally.update(try_scene(options, kept, healthy, false_errors, s) for s in own_seeds)

    print(f"\n{len(packages)} different binary distributions import; {tally.total()} scenes")
    print(f"false errors in the healthy environments: {unhealthy}")
    for verdict in (FAILS, LOADS, PARTLY, IN_PYTHON):
        reported, total = tally[verdict, True], tally[verdict, True] + tally[verdict, False]
        print(f"{verdict}: check gives an error for {reported} of {total}")
    failing = tally[FAILS, True] + tally[FAILS, False]
    false = unhealthy + tally[LOADS, True]
    share = f"{tally[FAILS, True] / failing:.1%}" if failing else "no"
    print(f"score: {share} failing imports reported; {false} false errors")
    return int(false > 0 or tally[FAILS, True] < GOAL * failing)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    sys.exit(main())
