"""Prints the catalog rows for the libraries in some wheels, or checks the catalog by them.

Exit status: 0 all is well; 1 with --check, a row is missing or wrong; 2 unreadable input.
"""

import argparse
import contextlib
import email
import email.message
import fnmatch
import posixpath
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from patcher.catalog.tables import DATA, SPECIFIER, InputError, read_table

CATALOG = DATA / "libraries.tsv"
LIBRARY_NAME = re.compile(r"lib.*\.so(\.\d+)*")
CATALOG_LINE = rf"[^\t]+\t(-|\w+:\d+)\t([^\t]+\t){{2}}(wheel|unconfirmed)(\t{SPECIFIER})?"
# NVIDIA's wheels hold a copy of the OpenCL loader. A row would send every user of the name to them.
BORROWED = ("libOpenCL.so*",)
# Where each folder of a wheel's .data installs to, from site-packages.
DATA_FOLDERS = {"purelib": ".", "platlib": ".", "data": "../../..", "scripts": "../../../bin"}


class Row(NamedTuple):
    library: str
    stack: str
    distribution: str
    folder: str
    evidence: str
    versions: str = ""
    """Of the distribution, where only some have the library: `==8.*` or `>=2022,<2026`."""

    def __str__(self) -> str:
        return "\t".join(self).rstrip("\t")

    def allows(self, version: Version) -> bool:
        return SpecifierSet(self.versions).contains(version, prereleases=True)


class Sighting(NamedTuple):
    row: Row
    version: Version


def read_metadata(archive: zipfile.ZipFile) -> email.message.Message:
    found = [name for name in archive.namelist() if re.fullmatch(r"[^/]+-info/METADATA", name)]
    metadata = email.message_from_bytes(archive.read(found[0]) if len(found) == 1 else b"")
    if not metadata["Name"] or not metadata["Version"]:
        raise zipfile.BadZipFile("it has no single METADATA with a Name and a Version")
    return metadata


@contextlib.contextmanager
def open_wheel(wheel: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(wheel) as archive:
            yield archive
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{wheel}: not a readable wheel: {error}") from error


def installed_folder(member: str) -> str:
    top, *rest = posixpath.dirname(member).split("/")
    if top.endswith(".data") and rest and rest[0] in DATA_FOLDERS:
        top = DATA_FOLDERS[rest.pop(0)]
    # The catalog names the prefix's lib folder by the short way, as `../..`.
    site = "/prefix/lib/python/site-packages"
    return posixpath.relpath(posixpath.join(site, top, *rest), site)


def stack_of(distribution: str, folder: str) -> str:
    """From a name such as nvidia-cublas-cu12, or since CUDA 13 from a folder, nvidia/cu13/lib."""
    found = re.search(r"\bcu(\d+)\b", f"{distribution} {folder}")
    return f"cuda:{found[1]}" if found else "-"


def is_library(archive: zipfile.ZipFile, member: str) -> bool:
    if not LIBRARY_NAME.fullmatch(posixpath.basename(member)):
        return False
    with archive.open(member) as file:
        return file.read(4) == b"\x7fELF" and "stubs" not in member.split("/")


def is_borrowed(row: Row) -> bool:
    return row.stack != "-" and any(fnmatch.fnmatchcase(row.library, name) for name in BORROWED)


def read_wheel(wheel: Path) -> list[Sighting]:
    """One row for each library, under its file's name, which is what the loader looks for."""
    with open_wheel(wheel) as archive:
        metadata = read_metadata(archive)
        version = Version(metadata["Version"])
        members = [member for member in archive.namelist() if is_library(archive, member)]
    distribution = canonicalize_name(metadata["Name"])
    places = [(posixpath.basename(member), installed_folder(member)) for member in members]
    rows = [
        Row(name, stack_of(distribution, folder), distribution, folder, "wheel")
        for name, folder in places
    ]
    return [Sighting(row, version) for row in rows if not is_borrowed(row)]


def read_catalog(path: Path) -> list[Row]:
    expected = f"{', '.join(Row._fields)} (optional)"
    return [Row(*fields) for fields in read_table(path, CATALOG_LINE, expected)]


def judge(row: Row, version: Version, catalog: list[Row]) -> tuple[bool, str]:
    """Whether the catalog is right about a library, and what there is to say about it."""
    named = [entry for entry in catalog if fnmatch.fnmatchcase(row.library, entry.library)]
    right = [entry for entry in named if entry[1:4] == row[1:4] and entry.allows(version)]
    if any(entry.evidence == "wheel" for entry in right):
        return True, ""
    if right:
        return True, f"can be confirmed: {right[0]._replace(evidence='wheel')}"
    rivals = [e for e in named if e.stack == row.stack or e.distribution == row.distribution]
    if not rivals:
        return False, f"missing: {row}"
    lines = [f"wrong: version {version} has: {row}", *(f"  the catalog has: {e}" for e in rivals)]
    return False, "\n".join(lines)


def check(seen: list[Sighting], catalog: list[Row]) -> bool:
    """Prints each disagreement. Rows that no wheel shows may be for other releases, and pass."""
    verdicts = dict.fromkeys(judge(row, version, catalog) for row, version in seen)
    for _, text in verdicts:
        if text:
            print(text)
    return all(good for good, _ in verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(prog="catalog_rows", description=__doc__)
    parser.add_argument("wheels", nargs="+", type=Path, metavar="WHEEL")
    parser.add_argument("--check", action="store_true", help="compare with the catalog")
    parser.add_argument("--catalog", type=Path, default=CATALOG, help="default: wheelfix's own")
    arguments = parser.parse_args()
    try:
        seen = sorted(sighting for wheel in arguments.wheels for sighting in read_wheel(wheel))
        if not seen:
            raise InputError("these wheels hold no shared library")
        if arguments.check:
            return 0 if check(seen, read_catalog(arguments.catalog)) else 1
    except InputError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    print(*dict.fromkeys(row for row, _ in seen), sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
