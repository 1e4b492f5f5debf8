#!/usr/bin/env python3
"""Prints the catalog rows for the libraries in NVIDIA's wheels, or checks the catalog by them.

Exit status: 0 all is well; 1 with --check, a row is missing or wrong; 2 unreadable input.
"""

import argparse
import email
import fnmatch
import itertools
import operator
import posixpath
import re
import sys
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

CATALOG = Path(__file__).resolve().parent.parent / "patcher/loader/catalog/libraries.tsv"
LIBRARY_NAME = re.compile(r"lib.*\.so(\.\d+)*")
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
CLAUSE = rf"({'|'.join(COMPARISONS)})(\d+(?:\.\d+)*)(\.\*)?"
CATALOG_LINE = re.compile(rf"([^\t]+\t){{4}}(wheel|unconfirmed)(\t{CLAUSE}(,{CLAUSE})*)?")
# Copies of other people's libraries. A row would send every user of the name to NVIDIA's wheel.
BORROWED = ("libOpenCL.so*",)
# Where each folder of a wheel's .data installs to, from site-packages.
DATA_FOLDERS = {"purelib": ".", "platlib": ".", "data": "../../..", "scripts": "../../../bin"}


class Row(NamedTuple):
    library: str
    cuda: str
    distribution: str
    folder: str
    evidence: str
    versions: str = ""
    """Of the distribution, where only some have the library: `==8.*` or `>=2022,<2026`."""

    def __str__(self) -> str:
        return "\t".join(self).rstrip("\t")


class Sighting(NamedTuple):
    row: Row
    version: str


class InputError(Exception):
    """A file that cannot be read as what it should be."""


def name_and_version(archive: zipfile.ZipFile) -> tuple[str, str]:
    found = [name for name in archive.namelist() if re.fullmatch(r"[^/]+-info/METADATA", name)]
    metadata = email.message_from_bytes(archive.read(found[0]) if len(found) == 1 else b"")
    if not metadata["Name"] or not metadata["Version"]:
        raise zipfile.BadZipFile("it has no single METADATA with a Name and a Version")
    return re.sub(r"[-_.]+", "-", metadata["Name"]).lower(), metadata["Version"]


def installed_folder(member: str) -> str:
    top, *rest = posixpath.dirname(member).split("/")
    if top.endswith(".data") and rest and rest[0] in DATA_FOLDERS:
        top = DATA_FOLDERS[rest.pop(0)]
    # The catalog names the prefix's lib folder by the short way, as `../..`.
    site = "/prefix/lib/python/site-packages"
    return posixpath.relpath(posixpath.join(site, top, *rest), site)


def cuda_major(distribution: str, folder: str) -> str:
    """From a name such as nvidia-cublas-cu12, or since CUDA 13 from a folder, nvidia/cu13/lib."""
    found = re.search(r"\bcu(\d+)\b", f"{distribution} {folder}")
    return found[1] if found else "-"


def is_library(archive: zipfile.ZipFile, member: str) -> bool:
    name = posixpath.basename(member)
    if not LIBRARY_NAME.fullmatch(name) or any(fnmatch.fnmatchcase(name, g) for g in BORROWED):
        return False
    with archive.open(member) as file:
        return file.read(4) == b"\x7fELF" and "stubs" not in member.split("/")


def read_wheel(wheel: Path) -> list[Sighting]:
    """One row for each library, under its file's name, which is what the loader looks for."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            distribution, version = name_and_version(archive)
            members = [member for member in archive.namelist() if is_library(archive, member)]
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{wheel}: not a readable wheel: {error}") from error
    places = [(posixpath.basename(member), installed_folder(member)) for member in members]
    return [
        Sighting(
            Row(name, cuda_major(distribution, folder), distribution, folder, "wheel"), version
        )
        for name, folder in places
    ]


def read_catalog(path: Path) -> list[Row]:
    try:
        lines = path.read_text(encoding="utf-8").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot read the catalog: {error}") from error
    rows = []
    for number, line in enumerate(lines, start=1):
        if not line.strip() or line.startswith("#"):
            continue
        if not CATALOG_LINE.fullmatch(line):
            raise InputError(f"{path}:{number}: expected {', '.join(Row._fields)} (optional)")
        rows.append(Row(*line.split("\t")))
    return rows


def release(version: str) -> list[int]:
    """The leading numbers, padded so that 8 and 8.0 are equal."""
    numbers = [int(part) for part in itertools.takewhile(str.isdigit, version.split("."))]
    return numbers + [0] * (8 - len(numbers))


def allows(versions: str, version: str) -> bool:
    for sign, bound, star in re.findall(CLAUSE, versions):
        length = bound.count(".") + 1 if star else None
        if not COMPARISONS[sign](release(version)[:length], release(bound)[:length]):
            return False
    return True


def judge(row: Row, version: str, catalog: list[Row]) -> tuple[bool, str]:
    """Whether the catalog is right about a library, and what there is to say about it."""
    named = [entry for entry in catalog if fnmatch.fnmatchcase(row.library, entry.library)]
    right = [entry for entry in named if entry[1:4] == row[1:4] and allows(entry.versions, version)]
    if any(entry.evidence == "wheel" for entry in right):
        return True, ""
    if right:
        return True, f"can be confirmed: {right[0]._replace(evidence='wheel')}"
    rivals = [e for e in named if e.cuda == row.cuda or e.distribution == row.distribution]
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
    parser = argparse.ArgumentParser(description=__doc__)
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
