"""The test drivers of elfedit, and the outside programs that judge what they write."""

import json
import re
from collections import Counter
from pathlib import Path

from fixtures.command import BUILD
from fixtures.loader import run

EDITOR = BUILD / "tests/tools/elf_edit"
INSPECTOR = BUILD / "tests/tools/elf_inspect"


def edit(path, *words, output=None):
    """Edits `path`. Returns `fragile`, and how many bytes were `overwritten` and `appended`."""
    return json.loads(run([EDITOR, "edit", path, output or path, *words]).succeeded())


def forward(real, alias, *rpath):
    alias.parent.mkdir(parents=True, exist_ok=True)
    run([EDITOR, "forward", real, alias, *rpath]).succeeded()
    return alias


def inspect(*words):
    """The driver's lines about one file, each split into its fields."""
    done = run([INSPECTOR, *words])
    done.succeeded()
    return [tuple(line.split("\t")) for line in done.stdout.splitlines()[1:]]


def search_paths(path):
    """As readelf sees them: `[("RUNPATH", "$ORIGIN")]`."""
    return re.findall(r"\((RPATH|RUNPATH)\).*?\[(.*)\]", run(["readelf", "-dW", path]).succeeded())


def library_names(path):
    """As readelf sees them: `[("NEEDED", "libc.so.6"), ("SONAME", "liba.so")]`."""
    listing = run(["readelf", "-dW", path]).succeeded()
    return re.findall(r"\((NEEDED|SONAME|FILTER|AUXILIARY)\).*?\[(.*)\]", listing)


def version_files(path):
    """The libraries that versions are asked of, as readelf sees them."""
    return {*re.findall(r"File: (\S+)", run(["readelf", "-VW", path]).succeeded())}


def segments(path):
    """The type and flags of each program header, as readelf sees them."""
    rows = re.findall(r"(?m)^  (\S+)(?: +0x\w+){5} (...) ", run(["readelf", "-lW", path]).stdout)
    return [(kind, flags.replace(" ", "")) for kind, flags in rows]


def complaints(path: Path):
    """What readelf and eu-elflint object to, without the numbers that an edit may change."""
    lines = run(["readelf", "-aW", path]).stderr.splitlines()
    lines += run(["eu-elflint", "--gnu-ld", "--quiet", path]).text.splitlines()
    return Counter(re.sub(r" *(0x[0-9a-f]+|\d+)", "N", x.replace(str(path), "")) for x in lines)
