"""Takes commands from the pages in docs/, so that the tests run them as written."""

import os
import re
import sys
from pathlib import Path

from fixtures.command import ROOT
from fixtures.loader import Outcome, run

# What an outer `make` or a developer's shell would otherwise pass on to a build.
_UNSET = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "BUILD", "CFLAGS", "PREFIX", "DESTDIR")


def section(page: str, heading: str) -> str:
    text = (ROOT / "docs" / page).read_text()
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def blocks(page: str, heading: str) -> list[str]:
    """The fenced code under a second-level heading."""
    return re.findall(r"^```\w+\n(.*?)^```", section(page, heading), re.MULTILINE | re.DOTALL)


def shell(script: str, cwd: Path, *path: Path, **variables: str | Path) -> Outcome:
    """Runs `script` with the folders of `path`, then the test tools, at the front of PATH."""
    inherited = {key: value for key, value in os.environ.items() if key not in _UNSET}
    search = ":".join(map(str, [*path, Path(sys.executable).parent, os.environ["PATH"]]))
    return run(["sh", "-ec", script], {**inherited, "PATH": search, **variables}, cwd=cwd)
