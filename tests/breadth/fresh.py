"""Scores `check` and `--import-all` on environments that someone has just installed.

    python -m tests.breadth.fresh PREFIX...

Each public name of each distribution with an ELF file is imported by the interpreter alone. An
error of `check` is false if the import that it names works, or if it names none and all imports of
its files' distribution work. `--import-all` has to agree with the interpreter on every name.
"""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fixtures.command import BUILD
from tests.breadth.environment import is_elf, recorded_files
from tests.real.installs import QUIET


def failure_of(prefix: Path, name: str) -> str | None:
    command = [prefix / "bin/python", "-B", "-c", f"import {name}"]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, cwd="/")
    lines = done.stderr.decode(errors="replace").strip().splitlines() or [f"{done.returncode}"]
    return lines[-1][:200] if done.returncode else None


def import_each(prefix: Path, names) -> dict[str, str | None]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return dict(zip(names, pool.map(lambda name: failure_of(prefix, name), names), strict=True))


def public_names(files: list[str]) -> set[str]:
    tops = {file.split("/")[0].split(".")[0] for file in files if file.endswith((".py", ".so"))}
    return {top for top in tops if top.isidentifier() and not top.startswith("_")}


def check(prefix: Path, *options: str):
    command = [BUILD / "wheelfix", "check", "--json", *options, prefix]
    targets = json.loads(subprocess.run(command, capture_output=True).stdout)["targets"]
    errors = [f for target in targets for f in target["findings"] if f["severity"] == "error"]
    return errors, [each for target in targets for each in target.get("imports", [])]


def score_reading(prefix: Path, score: Counter) -> None:
    (site,) = prefix.glob("lib/python*/site-packages")
    binary = {
        name: files
        for name, files in recorded_files(site).items()
        if any(is_elf(site / file) for file in files)
    }
    failures = import_each(prefix, sorted(set().union(*map(public_names, binary.values()))))
    errors, _ = check(prefix)
    score["binary distributions"] += len(binary)
    for error in errors:
        owners = [files for files in binary.values() if set(files) & set(error["files"])]
        names = [error["import"]] if error["import"] else set().union(*map(public_names, owners))
        is_true = any(failure_of(prefix, name) for name in names)
        score["true errors" if is_true else "false errors"] += 1
        print(f"  {'true' if is_true else 'FALSE'} error: {error['files'][:2]} {error['message']}")
    named = {(error["import"] or "").split(".")[0] for error in errors}
    for name, failure in failures.items():
        if failure and name not in named:
            score["failing imports without an error"] += 1
            print(f"  no error for {name}: {failure}")


def score_running(prefix: Path, score: Counter) -> None:
    start = time.monotonic()
    errors, imports = check(prefix, "--import-all")
    middle = time.monotonic()
    failures = import_each(prefix, [each["name"] for each in imports])
    score["ms of --import-all"] += round(1000 * (middle - start))
    score["ms of plain imports"] += round(1000 * (time.monotonic() - middle))
    score["names run"] += len(imports)
    blamed = {error["import"] for error in errors}
    for name, failure in failures.items():
        if bool(failure) != (name in blamed):
            score["disagreements"] += 1
            print(f"  --import-all disagrees on {name}: {failure or 'it imports'}")


def main() -> None:
    os.environ.update(QUIET)
    score = Counter({"false errors": 0, "disagreements": 0})
    for prefix in map(Path, sys.argv[1:]):
        print(prefix, flush=True)
        score_reading(prefix.absolute(), score)
        score_running(prefix.absolute(), score)
    print(*(f"{count} {what}" for what, count in score.items()), sep="\n")
    sys.exit(bool(score["false errors"] or score["disagreements"]))


if __name__ == "__main__":
    main()
