"""Prints the rows of extras.tsv for some releases of a meta-package, from their METADATA.

An extra gets the distributions that it requires on Linux and that libraries.tsv knows. A row covers
one major of the package, from the first of the given releases that it holds for, up to the first
that it does not.

Exit status: 0 all is well; 2 unreadable input.
"""

import argparse
import itertools
import sys
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from patcher.catalog.catalog_rows import CATALOG, open_wheel, read_catalog, read_metadata
from patcher.catalog.tables import InputError

LINUX = {"sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64"}


class Release(NamedTuple):
    package: str
    version: Version
    brings: frozenset[tuple[str, str]]
    """Pairs of an extra and a distribution."""


def read_release(wheel: Path, known: set[str]) -> Release:
    with open_wheel(wheel) as archive:
        metadata = read_metadata(archive)
        version = Version(metadata["Version"])
        requirements = [Requirement(line) for line in metadata.get_all("Requires-Dist", [])]
    brings = frozenset(
        (canonicalize_name(extra), canonicalize_name(requirement.name))
        for extra in metadata.get_all("Provides-Extra", [])
        for requirement in requirements
        if canonicalize_name(requirement.name) in known
        and (not requirement.marker or requirement.marker.evaluate({**LINUX, "extra": extra}))
    )
    return Release(canonicalize_name(metadata["Name"]), version, brings)


def ranges(releases: list[Release], pair: tuple[str, str]) -> list[str]:
    """A specifier for each run of `releases`, which are of one major, that has the pair."""
    major = releases[0].version.major
    found = []
    for present, group in itertools.groupby(releases, lambda release: pair in release.brings):
        run = list(group)
        start, end = releases.index(run[0]), releases.index(run[-1]) + 1
        lower = run[0].version if start else major
        upper = releases[end].version if end < len(releases) else major + 1
        if present:
            found.append(f"=={major}.*" if run == releases else f">={lower},<{upper}")
    return found


def rows(releases: list[Release]) -> list[str]:
    lines = []
    for (package, _), group in itertools.groupby(releases, lambda r: (r.package, r.version.major)):
        same_major = list(group)
        brought: dict[tuple[str, str], list[str]] = {}
        for extra, distribution in sorted({pair for r in same_major for pair in r.brings}):
            for versions in ranges(same_major, (extra, distribution)):
                brought.setdefault((extra, versions), []).append(distribution)
        for (extra, versions), distributions in brought.items():
            lines.append("\t".join([package, versions, extra, " ".join(distributions)]))
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(prog="extra_rows", description=__doc__)
    parser.add_argument("wheels", nargs="+", type=Path, metavar="WHEEL")
    arguments = parser.parse_args()
    try:
        known = {row.distribution for row in read_catalog(CATALOG)}
        lines = rows(sorted({read_release(wheel, known) for wheel in arguments.wheels}))
        if not lines:
            raise InputError("no extra of these wheels brings a distribution of the catalog")
    except InputError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    print(*lines, sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
