"""Compares `wheelfix check` with the real interpreter, on popular packages broken in seeded ways.

The environments, the scenes and the interpreter's verdicts are kept in ~/.cache/wheelfix/breadth,
so a second run only runs wheelfix. A verdict can depend on the machine's own libraries: after
changing those, remove the `verdicts` folders there. Exits with 1 on a false error, or if a failing
import gets neither an error nor a warning that names it. With --run, `check --import` is judged
instead, and has to give an error for every failing import.

With WHEELFIX_NEWEST=1, the environments from PyPI get the newest releases for Python 3.11, and the
scenes that swap a pinned release for another are left out.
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
from tests.breadth.judge import FAILS, IN_PYTHON, LOADS, PARTLY, VARIABLES, judge, survey, users_of
from tests.real.downloads import NEWEST

SCENES = 260


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make breadth ARGS=", description=__doc__)
    parser.add_argument("--wheelfix", type=Path, default=BUILD / "wheelfix", help="the program")
    parser.add_argument("--seeds", default=f"0:{SCENES}", help="FIRST:END, or one seed")
    parser.add_argument("--only", choices=scenes.WEIGHTS, help="one environment")
    parser.add_argument("--run", action="store_true", help="judge check --import")
    parser.add_argument("--keep", action="store_true", help="keep a linked copy of each scene")
    parser.add_argument("--verbose", action="store_true", help="print the agreements too")
    return parser.parse_args()


def check(program: Path, prefix: Path, imports=()) -> tuple[dict[tuple, str], set[str]]:
    """The message of each error, under a key that is the same from run to run, and the top-level
    names that warnings say may fail."""
    options = [word for name in imports for word in ("--import", name)]
    report = Wheelfix(HOME, program.absolute())("check", "--json", prefix, *options, env=VARIABLES)
    assert report.code in (0, 1), report
    errors = report.findings(severity="error")
    assert bool(errors) == (report.code == 1), report
    messages = {
        (error["code"], error["library"], *error["files"]): " ".join(error["message"].split())
        for error in errors
    }
    doubted = [warning.get("import") or "" for warning in report.findings(severity="warning")]
    return messages, {name.partition(".")[0] for name in doubted}


def keep_scene(kept: Kept, scene: dict, seed: int) -> Path:
    folder = HOME / f"kept/{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    run(["cp", "--archive", "--link", kept.prefix, folder / "prefix"]).succeeded()
    change_files(folder / "prefix", scene, folder / "removed")
    return folder / "prefix"


def try_scene(options, kept: Kept, healthy: dict, false_errors: dict, seed: int) -> tuple[str, str]:
    """The interpreter's verdict, and what `check` says that it did not say before."""
    release = scenes.RELEASES[seed][1] if seed < len(scenes.RELEASES) else ""
    key = f"{seed}-{hashlib.sha256(release.encode()).hexdigest()[:8]}.json"
    scene = remembered(kept.folder / "scenes" / key, lambda: scenes.make_scene(seed, kept, healthy))
    with kept.changed(scene):
        truth = remembered(kept.folder / "verdicts" / key, lambda: judge(kept, healthy, scene))
        verdict = truth["verdict"]
        failing = [truth["why"].split(":")[0].removeprefix("import ")] * (
            verdict in (FAILS, IN_PYTHON)
        )
        users = [",".join(healthy[name]["imports"]) for name in users_of(healthy, scene)]
        imports = failing or [names for names in users if names][:4] or ["os"]
        errors, doubted = check(options.wheelfix, kept.prefix, imports if options.run else ())
    new = {error: message for error, message in errors.items() if error not in false_errors}
    # A listed file that is gone is a fault, even where the host's copy loads in its place.
    if verdict == LOADS and scene["remove"] and not scene["add"] and not options.run:
        new = {error: message for error, message in new.items() if error[0] != "deleted-file"}
    answer = "error" if new else "nothing"
    if not new and failing and failing[0].partition(".")[0] in doubted and not options.run:
        answer = "warning"

    is_missed = answer == "nothing" and (verdict == FAILS or (options.run and failing))
    label = "MISSED" if is_missed else "FALSE ERROR" if new and verdict == LOADS else None
    if label or options.verbose or options.keep:
        print(f"{label or 'agreed'}: seed {seed}, {kept.name}: {scene['story']}")
        print(f"  python: {verdict}. {truth['why']}")
        print(f"  check: {next(iter(new.values()), answer)}")
    if options.keep:
        print(f"  kept in {keep_scene(kept, scene, seed)}")
    elif label:
        again = f"--seeds {seed} --keep --wheelfix {options.wheelfix.absolute()}"
        newest = " WHEELFIX_NEWEST=1" * NEWEST
        print(f"  make breadth{newest} ARGS={shlex.quote(again + ' --run' * options.run)}")
    return verdict, answer


def main() -> int:
    options = parse_arguments()
    first, _, end = options.seeds.partition(":")
    seeds = range(int(first), int(end) if end else int(first) + 1)
    if NEWEST:
        seeds = range(max(seeds.start, len(scenes.RELEASES)), seeds.stop)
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
            false_errors, _ = check(options.wheelfix, kept.prefix)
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
        errors, warnings, rest = (tally[verdict, each] for each in ("error", "warning", "nothing"))
        print(f"{verdict}: {errors} errors, {warnings} warnings that name it, {rest} with neither")
    missed = tally[FAILS, "nothing"] + options.run * tally[IN_PYTHON, "nothing"]
    false = unhealthy + tally[LOADS, "error"]
    print(f"score: {missed} failing imports missed; {false} false errors")
    return int(false + missed > 0)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    sys.exit(main())
