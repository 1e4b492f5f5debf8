#!/usr/bin/env python3
"""Prints the catalog rows for the libraries in NVIDIA's wheels, or checks the catalog by them.

Exit status: 0 all is well; 1 with --check, a row is missing or wrong; 2 unreadable input.
"""

import argparse
import email
import fnmatch
import posixpath
import re
import sys
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

CATALOG = Path(__file__).resolve().parent.parent / "patcher/loader/catalog/libraries.tsv"
LIBRARY_NAME = re.compile(r"lib.*\.so(\.\d+)*")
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

    def __str__(self) -> str:
        return "\t".join(self)


class InputError(Exception):
    """A file that cannot be read as what it should be."""


def distribution_name(archive: zipfile.ZipFile) -> str:
    found = [name for name in archive.namelist() if re.fullmatch(r"[^/]+-info/METADATA", name)]
    name = email.message_from_bytes(archive.read(found[0]))["Name"] if len(found) == 1 else None
    if not name:
        raise zipfile.BadZipFile("it has no single METADATA with a Name")
    return re.sub(r"[-_.]+", "-", name).lower()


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


def wheel_rows(wheel: Path) -> list[Row]:
    """One row for each library, under its file's name, which is what the loader looks for."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            distribution = distribution_name(archive)
            members = [member for member in archive.namelist() if is_library(archive, member)]
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{wheel}: not a readable wheel: {error}") from error
    places = [(posixpath.basename(member), installed_folder(member)) for member in members]
    return [
        Row(name, cuda_major(distribution, folder), distribution, folder, "wheel")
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
        fields = line.split("\t")
        if len(fields) != len(Row._fields) or fields[-1] not in ("wheel", "unconfirmed"):
            raise InputError(f"{path}:{number}: expected five fields, the last being the evidence")
        rows.append(Row(*fields))
    return rows


def check(seen: list[Row], catalog: list[Row]) -> bool:
    """Prints each disagreement. Rows that no wheel shows may be for other releases, and pass."""
    good = True
    for row in seen:
        named = [entry for entry in catalog if fnmatch.fnmatchcase(row.library, entry.library)]
        right = [entry for entry in named if entry[1:4] == row[1:4]]
        rivals = [e for e in named if e.cuda == row.cuda or e.distribution == row.distribution]
        if not right:
            good = False
            print(f"{'wrong' if rivals else 'missing'}: {row}")
            for rival in rivals:
                print(f"  the catalog has: {rival}")
        elif all(entry.evidence != "wheel" for entry in right):
            print(f"can be confirmed: {right[0]._replace(evidence='wheel')}")
    return good


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", nargs="+", type=Path, metavar="WHEEL")
    parser.add_argument("--check", action="store_true", help="compare with the catalog")
    parser.add_argument("--catalog", type=Path, default=CATALOG, help="default: wheelfix's own")
    arguments = parser.parse_args()
    try:
        seen = sorted({row for wheel in arguments.wheels for row in wheel_rows(wheel)})
        if not seen:
            raise InputError("these wheels hold no shared library")
        if arguments.check:
            return 0 if check(seen, read_catalog(arguments.catalog)) else 1
    except InputError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    print(*seen, sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
