"""`python -m wheelfix` starts the program that was installed with this module."""

# wheelfix installs into any Python 3, so this file keeps to what the old ones can read.
# ruff: noqa: UP006, UP035

import csv
import os
import signal
import sys
from pathlib import Path
from typing import List


def places(site: Path) -> List[Path]:
    """Where the program may be. After `pip install --target`, RECORD does not lead to it."""
    found = [site / "bin/wheelfix"]
    for record in site.glob("wheelfix-*.dist-info/RECORD"):
        rows = csv.reader(record.read_text(encoding="utf-8").splitlines())
        names = [row[0] for row in rows if row and row[0].endswith("bin/wheelfix")]
        found += [Path(os.path.normpath(site / name)) for name in names]
    return found


def main() -> None:
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    site = Path(__file__).absolute().parent
    for program in places(site):
        if program.is_file():
            os.execv(program, [str(program), *sys.argv[1:]])
    print(f"wheelfix: the program that belongs to {__file__} is missing;", file=sys.stderr, end=" ")
    print("install wheelfix again", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
