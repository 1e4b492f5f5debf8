"""Checks a distribution's rows of libraries.tsv against the oldest and the newest release that
each row allows. pip lists and downloads the releases, from the index that it is configured for.

Exit status: 0 all is well; 1 a row is wrong; 2 unreadable input, or pip failed.
"""

import argparse
import fnmatch
import functools
import json
import shutil
import sys
import tempfile
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from patcher.catalog.catalog_rows import CATALOG, Row, read_catalog, read_wheel
from patcher.catalog.tables import InputError, run_program


def pip(*arguments: str) -> str:
    outcome = run_program([sys.executable, "-m", "pip", *arguments, "--only-binary=:all:"])
    if outcome.returncode:
        raise InputError(f"pip {' '.join(arguments)}: {outcome.stderr.strip()}")
    return outcome.stdout


@functools.cache
def releases(distribution: str) -> list[Version]:
    """Those with a wheel for this machine and Python, oldest first."""
    listing = json.loads(pip("index", "versions", "--json", distribution))
    return sorted(map(Version, listing["versions"]))


@functools.cache
def rows_of_release(distribution: str, version: Version, keep: Path | None) -> list[Row]:
    """A wheel can take a gigabyte, so it is removed once it is read, unless it goes to `keep`."""
    with tempfile.TemporaryDirectory() as folder:
        pip("download", "--no-deps", "--no-cache-dir", f"-d{folder}", f"{distribution}=={version}")
        (wheel,) = Path(folder).iterdir()
        rows = [sighting.row for sighting in read_wheel(wheel)]
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
            shutil.move(wheel, keep / wheel.name)
    return rows


def holds(row: Row, version: Version, keep: Path | None) -> bool:
    return any(
        fnmatch.fnmatchcase(seen.library, row.library) and seen[1:4] == row[1:4]
        for seen in rows_of_release(row.distribution, version, keep)
    )


def fault(row: Row, keep: Path | None) -> str | None:
    allowed = [version for version in releases(row.distribution) if row.allows(version)]
    if not allowed:
        return "no release with a wheel is in its range"
    lacking = [str(end) for end in sorted({allowed[0], allowed[-1]}) if not holds(row, end, keep)]
    return f"not in {' or '.join(lacking)}" if lacking else None


def check(distribution: str, catalog: list[Row], keep: Path | None) -> bool:
    rows = [row for row in catalog if row.distribution == distribution]
    if not rows:
        raise InputError(f"the catalog has no row for {distribution}")
    right = 0
    for row in rows:
        if reason := fault(row, keep):
            print(f"wrong: {reason}: {row}")
            continue
        right += 1
        if row.evidence != "wheel":
            print(f"can be confirmed: {row._replace(evidence='wheel')}")
    print(f"{distribution}: {right} of {len(rows)} rows hold", flush=True)
    return right == len(rows)


def main() -> int:
    parser = argparse.ArgumentParser(prog="check_releases", description=__doc__)
    parser.add_argument("distributions", nargs="+", type=canonicalize_name, metavar="DISTRIBUTION")
    parser.add_argument("--catalog", type=Path, default=CATALOG, help="default: wheelfix's own")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the wheels there")
    arguments = parser.parse_args()
    try:
        catalog = read_catalog(arguments.catalog)
        verdicts = [check(name, catalog, arguments.keep) for name in arguments.distributions]
    except InputError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
