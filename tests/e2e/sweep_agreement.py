"""Compares `wheelfix check --tree` with the real loader's trace, for every dynamic ELF file.

    make
    python3 -m tests.e2e.sweep_agreement FOLDER...

The loader maps the files and lists them, as for `ldd`; no program is started. A library in an
environment is traced inside that environment's interpreter, where wheelfix also puts it.
LD_LIBRARY_PATH is passed on to both. Exits with 1 if they disagree about any file.
"""

import os
import re
import sys
from collections import Counter, defaultdict
from functools import cache
from itertools import groupby
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from fixtures.command import Wheelfix
from fixtures.loader import run
from tests.elfedit.sweep_system import MUSL, elf_files

GLIBC = {"EM_X86_64": Path("/lib64/ld-linux-x86-64.so.2"), "EM_386": Path("/lib/ld-linux.so.2")}
VARIABLES = {key: value for key, value in os.environ.items() if key == "LD_LIBRARY_PATH"}
DF_1_PIE = 1 << 27
BATCH = 500

real_path = cache(os.path.realpath)


def describe(path):
    """Its loader and whether it is a program; or why it is left out, as a string."""
    with path.open("rb") as file:
        try:
            elf = ELFFile(file)
            segments = {s["p_type"]: s for s in elf.iter_segments() if s["p_filesz"]}
            tags = list(segments["PT_DYNAMIC"].iter_tags()) if "PT_DYNAMIC" in segments else []
            needs = [tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"]
            asked = segments["PT_INTERP"].get_interp_name() if "PT_INTERP" in segments else None
        except (ELFError, UnicodeError):
            return "damaged"
    if not needs:
        return "needs nothing"
    loader = GLIBC.get(elf["e_machine"])
    if elf["e_machine"] == "EM_X86_64" and elf.elfclass == 32:
        loader = None
    if loader and any(name == "libc.so" or name.startswith("libc.musl-") for name in needs):
        loader = MUSL
    if not loader or not loader.exists() or (asked and real_path(asked) != real_path(loader)):
        return "for another loader"
    flags = sum(tag["d_val"] for tag in tags if tag["d_tag"] == "DT_FLAGS_1")
    return loader, elf["e_type"] == "ET_EXEC" or bool(flags & DF_1_PIE)


def interpreter_of(path):
    found = re.match(r"(.*)/lib(?:64)?/((?:python|pypy)\d[^/]*)/(?:site|dist)-packages/", str(path))
    names = (found[2], "python3", "python") if found else ()
    candidates = [Path(found[1] or "/", "bin", name) for name in names]
    return next((candidate.resolve() for candidate in candidates if candidate.exists()), None)


@cache
def trace(loader, path, preload=None):
    """The files that come in and the names that fail; or the loader's words, if it gives up."""
    options = ["--list"] if loader == MUSL else []
    options += ["--preload", preload] if preload else []
    done = run([loader, *options, path], {**VARIABLES, "LD_TRACE_LOADED_OBJECTS": "1"}, cwd="/")
    if not done.stdout:
        return done.stderr.strip()
    files = re.findall(r"^\t(?:.* => )?(/.*) \(0x\w+\)$", done.stdout, re.MULTILINE)
    missing = re.findall(r"\t(.*) => not found", done.stdout)
    missing += re.findall(r"Error loading shared library (.*?): ", done.stderr)
    return {real_path(file) for file in files}, set(missing)


def model(path, rows):
    """The same, from the rows of a report, without what is only opened later."""
    needs = defaultdict(list)
    for row in rows:
        if not row["opened"]:
            needs[str(path.parent / row["needed_by"])].append(row)
    order, missing = [str(path)], set()
    for requester in order:
        for row in needs[requester]:
            if row["path"] is None:
                missing.add(row["name"])
            elif row["path"] not in order:
                order.append(row["path"])
    return {real_path(file) for file in order}, missing


def disagreement(path, loader, is_program, rows):
    """None if they agree."""
    files, missing = model(path, rows)
    python = None if is_program else interpreter_of(path)
    if python and describe(python) != (loader, True):
        python = None
    real = trace(loader, python, path) if python else trace(loader, path)
    if isinstance(real, str):
        expected = any(name in real for name in missing)
        return None if expected else f"the loader says: {real}"
    given = {real_path(path), real_path(loader), *(trace(loader, python)[0] if python else ())}
    ours, theirs = (files - given) | missing, (real[0] - given) | real[1]
    if ours == theirs:
        return None
    return f"only wheelfix: {sorted(ours - theirs)}; only the loader: {sorted(theirs - ours)}"


def sweep(batch, counts):
    """The files of a batch share an environment, which wheelfix then reads once."""
    report = Wheelfix(Path("/"))("check", "--tree", "--json", *batch, env=VARIABLES)
    for target in report.json["targets"]:
        path = Path(target["path"])
        fault = target["error"] or disagreement(path, *batch[path], target["resolved"])
        counts["DISAGREE" if fault else "agree"] += 1
        counts["names resolved"] += len(target["resolved"])
        if fault:
            print(f"{path}: {fault}", flush=True)


def main():
    if len(sys.argv) < 2 or not all(map(os.path.isdir, sys.argv[1:])):
        sys.exit(__doc__)
    counts, files = Counter(), []
    for path in elf_files(map(Path, sys.argv[1:])):
        facts = describe(path)
        if isinstance(facts, str):
            counts[f"left out: {facts}"] += 1
        else:
            files.append((path, facts))
    for _, group in groupby(files, lambda file: interpreter_of(file[0])):
        members = list(group)
        for start in range(0, len(members), BATCH):
            sweep(dict(members[start : start + BATCH]), counts)
    for outcome, count in sorted(counts.items()):
        print(f"{count:8} {outcome}")
    sys.exit(1 if counts["DISAGREE"] or not counts["agree"] else 0)


if __name__ == "__main__":
    main()
