"""usage: layers.py ROOT

Prints each #include in the program's sources that runs against the layers, and fails if there is
one. A layer may include itself and the layers below it, apart from those that HIDDEN lists.
"""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. Each is a folder without its subfolders, or the stem of a .c and .h pair.
LAYERS = [
    "patcher/base",
    "elfedit",
    "wheel/zip",
    "wheel/metadata",
    "wheel",
    "patcher/catalog",
    "patcher/python",
    "patcher/world",
    "patcher/ldso",
    "patcher/check",
    "patcher/plan",
    "patcher/bundle",
    "patcher/apply",
    "patcher/report",
    "patcher/run",
    "patcher/cli",
]
HIDDEN = {
    "wheel/zip": {"elfedit"},
    "wheel/metadata": {"elfedit", "wheel/zip"},
    "wheel": {"elfedit"},
    "patcher/ldso": {"wheel/zip", "wheel/metadata", "wheel", "patcher/catalog", "patcher/python"},
}
SOURCE_FOLDERS = sorted({layer.split("/")[0] for layer in LAYERS})
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def layer_of(path: str) -> str | None:
    if path.endswith(".inc"):  # made from a layer's data/ folder
        path = path.replace("/data/", "/")
    stem = posixpath.splitext(path)[0]
    if stem == "patcher/run":
        return stem
    folder = posixpath.dirname(path)
    return folder if folder in LAYERS else None


def objection(layer: str, header: str) -> str | None:
    other = layer_of(posixpath.normpath(header))
    if other is None:
        return f"{header} is in no layer; spell it from the project's root"
    if LAYERS.index(other) > LAYERS.index(layer):
        return f"{layer} includes {header}, but {other} lies above it"
    if other in HIDDEN.get(layer, ()):
        return f"{layer} includes {header}, but must not know {other}"
    return None


def faults_in(root: Path, path: str) -> Iterator[str]:
    layer = layer_of(path)
    if layer is None:
        yield f"{path}: in no layer; add its folder to LAYERS in .ci/layers.py"
        return
    for number, line in enumerate((root / path).read_text().splitlines(), start=1):
        found = INCLUDE.match(line)
        is_ours = found and (found[1] == '"' or found[2].split("/")[0] in SOURCE_FOLDERS)
        if found and is_ours and (fault := objection(layer, found[2])):
            yield f"{path}:{number}: {fault}"


def main(root: Path) -> str | None:
    sources = [path for folder in SOURCE_FOLDERS for path in (root / folder).rglob("*.[ch]")]
    if not sources:
        return f"{root}: no sources in {', '.join(SOURCE_FOLDERS)}"
    names = sorted(path.relative_to(root).as_posix() for path in sources)
    return "\n".join(fault for name in names for fault in faults_in(root, name)) or None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
