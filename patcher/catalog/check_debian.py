"""Checks the apt names of system_packages.tsv against the packages of one Debian or Ubuntu release.

It asks apt-file, so run `apt-file update` first, on a system or in a container of that release.

Exit status: 0 all is well; 1 a row is wrong; 2 unreadable input, or apt-file failed.
"""

import argparse
import fnmatch
import platform
import re
import sys
from pathlib import Path

from patcher.catalog.tables import DATA, InputError, read_table, run_program

TABLE_LINE = r"releases\t[^\t]+|([^\t]+\t){5}[^\t]+"
# Where the loader looks. One folder further down, as blas/libblas.so.3, is where Debian keeps a
# library that update-alternatives links from there.
LIBRARY_PATH = re.compile(
    r"(?:/usr)?/lib/(?:[^/]+-linux-gnu\w*/)?"
    r"(?:(?P<stem>\w+)(?:-\w+)?/(?=lib(?P=stem)\.so))?(?P<name>[^/]+)"
)


def name_in_release(field: str, release: str, releases: list[str]) -> str | None:
    """Reads NAME, NAME?, NAME@RELEASE and NAME@FIRST..LAST, as system_packages.c does."""
    for word in [] if field == "-" or field.endswith("?") else field.split(" "):
        name, _, span = word.partition("@")
        ends = span.split("..")
        first, last = ends[0] or releases[0], ends[-1] or releases[-1]
        if first not in releases or last not in releases:
            raise InputError(f"{word}: the table's releases are {' '.join(releases)}")
        if releases.index(first) <= releases.index(release) <= releases.index(last):
            return name
    return None


def libraries_of_release() -> dict[str, set[str]]:
    """The packages that put each library where the loader finds it."""
    outcome = run_program(["apt-file", "search", "--substring-match", ".so"])
    if outcome.returncode:
        raise InputError(f"apt-file failed: {outcome.stderr.strip() or 'it found no library'}")
    holders: dict[str, set[str]] = {}
    for line in outcome.stdout.splitlines():
        package, _, path = line.partition(": ")
        if found := LIBRARY_PATH.fullmatch(path):
            holders.setdefault(found["name"], set()).add(package)
    return holders


def check(table: Path, release: str) -> bool:
    rows = read_table(table, TABLE_LINE, "library, family, apt, dnf, apk, conda")
    releases = [name for row in rows if row[0] == "releases" for name in row[1].split(" ")]
    if release not in releases:
        raise InputError(f"{table}: {release} is not among its releases: {' '.join(releases)}")
    wanted = [(r[0], name_in_release(r[2], release, releases)) for r in rows if r[0] != "releases"]
    holders = libraries_of_release()
    right = 0
    for library, name in wanted:
        real = {package for found in fnmatch.filter(holders, library) for package in holders[found]}
        if name in real or not (name or real):
            right += 1
        else:
            actual = " or ".join(sorted(real)) or "no package"
            print(f"wrong: {library} is in {actual}; the table says {name or 'no package'}")
    print(f"{release}: {right} of {len(wanted)} rows hold")
    return right == len(wanted)


def main() -> int:
    parser = argparse.ArgumentParser(prog="check_debian", description=__doc__)
    parser.add_argument("--release", help="the code name of apt's release; default: this system's")
    parser.add_argument("--table", type=Path, default=DATA / "system_packages.tsv")
    arguments = parser.parse_args()
    try:
        release = arguments.release or platform.freedesktop_os_release().get("VERSION_CODENAME", "")
        return 0 if check(arguments.table, release) else 1
    except InputError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
