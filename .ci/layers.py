"""usage: layers.py ROOT

Prints each #include in the program's sources that runs against the layers, and fails if there is
one. A layer may include itself and the layers below it, apart from those that HIDDEN lists and
another layer's cache.h. Within a layer, no modules may include each other in a cycle; a module is
a .c file with its header.
"""

import graphlib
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
    "patcher/gpu/code",
    "patcher/catalog",
    "patcher/python",
    "patcher/world",
    "patcher/ldso",
    "patcher/finding",
    "patcher/settings",
    "patcher/resolve",
    "patcher/gpu",
    "patcher/import",
    "patcher/advice",
    "patcher/check",
    "patcher/plan",
    "patcher/bundle",
    "patcher/apply",
    "patcher/report",
    "patcher/run",
    "patcher/preparation",
    "patcher/rounds",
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
    if stem in ("patcher/run", "patcher/preparation", "patcher/rounds"):
        return stem
    folder = posixpath.dirname(path).removesuffix("/rules")
    return folder if folder in LAYERS else None


def objection(layer: str, header: str) -> str | None:
    other = layer_of(posixpath.normpath(header))
    if other is None:
        return f"{header} is in no layer; spell it from the project's root"
    if LAYERS.index(other) > LAYERS.index(layer):
        return f"{layer} includes {header}, but {other} lies above it"
    if other in HIDDEN.get(layer, ()):
        return f"{layer} includes {header}, but must not know {other}"
    if other != layer and posixpath.basename(header) == "cache.h":
        return f"{layer} includes {header}, which is private to {other}"
    return None


def includes_of(root: Path, path: str) -> Iterator[tuple[int, str]]:
    """The project's own headers that a file includes, each with its line number."""
    for number, line in enumerate((root / path).read_text().splitlines(), start=1):
        found = INCLUDE.match(line)
        if found and (found[1] == '"' or found[2].split("/")[0] in SOURCE_FOLDERS):
            yield number, found[2]


def cycle_among(root: Path, paths: list[str]) -> Iterator[str]:
    modules: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for path in paths:
        module = posixpath.splitext(path)[0]
        used = {posixpath.splitext(header)[0] for _, header in includes_of(root, path)}
        modules.add(module, *sorted(used - {module}))
    try:
        modules.prepare()
    except graphlib.CycleError as cycle:
        yield "a cycle of includes: " + " -> ".join(reversed(cycle.args[1]))


def faults_in(root: Path, path: str) -> Iterator[str]:
    layer = layer_of(path)
    if layer is None:
        yield f"{path}: in no layer; add its folder to LAYERS in .ci/layers.py"
        return
    for number, header in includes_of(root, path):
        if fault := objection(layer, header):
            yield f"{path}:{number}: {fault}"


def main(root: Path) -> str | None:
    sources = [path for folder in SOURCE_FOLDERS for path in (root / folder).rglob("*.[ch]")]
    if not sources:
        return f"{root}: no sources in {', '.join(SOURCE_FOLDERS)}"
    names = sorted(path.relative_to(root).as_posix() for path in sources)
    faults = [fault for name in names for fault in faults_in(root, name)]
    return "\n".join([*faults, *cycle_among(root, names)]) or None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
