"""Edits a copy of every dynamic ELF file under some folders, and asks the real loader about each.

    make build/tests/tools/elf_edit build/tests/tools/elf_inspect
    python3 -m tests.elfedit.sweep_system [--thorough] [--names] [FOLDER...]

The loader maps each file and binds every symbol, as `ldd -r` does; no program is started. It must
say the same of the edited copy as of the original. Exits with 1 if it does not.

With --names, the copy also gets a new SONAME, and needs each library under a new name. It is then
given its old names back before the loader sees it, so every record has been rewritten twice.
"""

import argparse
import os
import re
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from fixtures.loader import run
from tests.elfedit.elf_judges import (
    EDITOR,
    INSPECTOR,
    complaints,
    library_names,
    search_paths,
    version_files,
)

EXTRA = "$ORIGIN/../a/folder/that/is/not/there"
TRACE = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_BIND_NOW": "1", "LD_WARN": "1"}
MUSL = Path("/lib/ld-musl-x86_64.so.1")

# By bits and machine: the emulator, the root of its libraries, and the loader below that.
LOADERS = {
    ("64", "62"): (None, "/", "lib64/ld-linux-x86-64.so.2"),
    ("32", "3"): ("qemu-i386", "/usr/i686-linux-gnu", "lib/ld-linux.so.2"),
    ("64", "183"): ("qemu-aarch64", "/usr/aarch64-linux-gnu", "lib/ld-linux-aarch64.so.1"),
    ("64", "22"): ("qemu-s390x", "/usr/s390x-linux-gnu", "lib/ld64.so.1"),
}


def elf_files(folders):
    seen = set()
    for folder in folders:
        for parent, _, names in sorted(os.walk(folder.resolve())):
            for path in (Path(parent, name) for name in sorted(names)):
                if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
                    continue
                identity = path.stat().st_dev, path.stat().st_ino
                with path.open("rb") as file:
                    if identity not in seen and file.read(4) == b"\x7fELF":
                        seen.add(identity)
                        yield path


def loader_command(facts):
    """The command and variables that trace a file, or None if this machine has no loader for it."""
    if "musl" in facts.get("interpreter", [""])[0]:
        return ([MUSL, "--list"], {}) if MUSL.exists() else None
    bits, _, machine = facts["architecture"]
    if (bits, machine) not in LOADERS:
        return None
    emulator, root, name = LOADERS[bits, machine]
    loader = Path(root, name)
    if not loader.exists() or (emulator and not shutil.which(emulator)):
        return None
    if not emulator:
        return [loader], TRACE
    variables = {**TRACE, "LD_LIBRARY_PATH": f"{root}/lib"}
    settings = ",".join(f"{key}={value}" for key, value in variables.items())
    return [shutil.which(emulator), "-L", root, "-E", settings, loader], {}


def trace(loader, path):
    """The loader's status and words, without what depends on where the file lies."""
    done = run([*loader[0], path], loader[1], cwd=Path("/"), timeout=300)
    text = re.sub(r" \(0x[0-9a-f]+\)", "", done.text.replace(str(path), "FILE"))
    return done.code, sorted(
        re.sub(r"/[^\s():]+", lambda m: os.path.realpath(m[0]), text).splitlines()
    )


def mirror(folder, root):
    """A stand-in for `folder` from which every `$ORIGIN`-relative name leads where it did."""
    shutil.rmtree(root, ignore_errors=True)
    stand_in = root / folder.relative_to("/")
    stand_in.mkdir(parents=True)
    for level in (folder, *folder.parents):
        for entry in level.iterdir():
            if entry != folder and entry not in folder.parents:
                (root / entry.relative_to("/")).symlink_to(entry)
    return stand_in


def renaming(before, after):
    return [
        f"soname={new}" if kind == "SONAME" else f"rename={old}={new}"
        for (kind, old), (_, new) in zip(before, after, strict=True)
    ]


class Sweep:
    def __init__(self, scratch, thorough, names):
        self.scratch = scratch
        self.thorough = thorough
        self.names = names
        self.folder = self.stand_in = None
        self.counts = Counter()
        self.growths = []
        self.failed = False

    def note(self, outcome, path, detail=""):
        self.counts[outcome] += 1
        self.failed |= outcome.startswith("FAILED")
        print(f"{outcome}: {path} {detail}".strip(), flush=True)

    def visit(self, path):
        done = run([INSPECTOR, "facts", path])
        rows = [line.split("\t") for line in done.stdout.splitlines()]
        facts = {row[0]: row[1:] for row in rows}
        if done.code != 0:
            self.note("damaged", path, done.stderr.removeprefix(f"{path}: "))
        elif facts["kind"] == ["other"]:
            self.counts["not dynamic"] += 1
        else:
            self.counts["dynamic"] += 1
            if path.parent != self.folder:
                self.folder, self.stand_in = path.parent, mirror(path.parent, self.scratch / "root")
            copy = self.stand_in / f"wheelfix-edited-{path.name}"
            if self.edit(path, copy, facts):
                self.judge(path, copy, loader_command(facts))
            copy.unlink(missing_ok=True)

    def edit(self, path, copy, facts):
        tag = "runpath" if "runpath" in facts else "rpath"
        wanted = ":".join([*filter(None, facts.get(tag, [])), EXTRA])
        names = library_names(path) if self.names else []
        longer = [(kind, f"{name}-1234") for kind, name in names]
        done = run([EDITOR, "edit", path, copy, f"{tag}={wanted}", *renaming(names, longer)])
        if done.code == 0 and names:
            if library_names(copy) != longer or not version_files(copy) <= {n for _, n in longer}:
                self.note("FAILED under readelf", path)
            done = run([EDITOR, "edit", copy, copy, *renaming(longer, names)])
        if done.code != 0:
            outcome = "FAILED its check" if "failed its check" in done.stderr else "refused"
            self.note(outcome, path, done.stderr.removeprefix(f"{path}: "))
            return False
        self.counts["edited"] += 1
        self.growths.append(copy.stat().st_size - path.stat().st_size)
        if '"fragile": true' in done.stdout:
            self.note("edited, but fragile", path)
        if search_paths(copy) != [(tag.upper(), wanted)]:
            self.note("FAILED under readelf", path)
        return True

    def judge(self, path, copy, loader):
        if self.thorough and (new := complaints(copy) - complaints(path)):
            self.note("FAILED with a new complaint", path, list(new))
        before = trace(loader, path) if loader else None
        if before is None:
            self.note("no loader for it", path)
        elif before[0] != 0:
            self.note("did not load before", path, before[1][:1])
        elif (after := trace(loader, copy)) != before:
            self.note("FAILED to load", path, set(after[1]) ^ set(before[1]))
        else:
            self.counts["loaded before and after"] += 1
            if self.thorough:
                self.judge_stripped(path, copy, loader, before)

    def judge_stripped(self, path, copy, loader, before):
        output = self.stand_in / f"wheelfix-stripped-{path.name}"
        for tool in ("strip", "llvm-strip"):
            done = run([tool, "-o", output, copy])
            if done.code == 0 and trace(loader, output) == before:
                self.counts[f"loaded after {tool}"] += 1
            elif run([tool, "-o", output, path]).code != 0 or trace(loader, output)[0] != 0:
                self.counts[f"beyond {tool} even unedited"] += 1
            else:
                self.note(f"FAILED after {tool}", path, done.stderr)
            output.unlink(missing_ok=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path, default=[Path("/usr")], metavar="FOLDER")
    parser.add_argument("--thorough", action="store_true", help="also lint and strip each copy")
    parser.add_argument("--names", action="store_true", help="also rename every library")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sweep = Sweep(Path(scratch), options.thorough, options.names)
        for path in elf_files(options.folders):
            sweep.visit(path)
    for outcome, count in sweep.counts.most_common():
        print(f"{count:7} {outcome}")
    if sweep.growths:
        print(f"{statistics.median(sweep.growths):7.0f} bytes of median growth")
    return 1 if sweep.failed or not sweep.growths else 0


if __name__ == "__main__":
    sys.exit(main())
