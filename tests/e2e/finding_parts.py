"""What the tests of findings share."""

import re
from pathlib import Path

from fixtures.binaries import Library, Module
from fixtures.command import ROOT
from fixtures.tree import write_tree
from tests.e2e.stage import LEAF, Stage, ext, only, under

CODES = re.findall(r'X\(\w+, "([a-z-]+)"\)', (ROOT / "patcher/finding/kinds.h").read_text())
ABSENT = "libabsent.so.1"
HASHED = "libleaf-0123abcd.so.1"


def library_path(stage: Stage, *libraries: Library) -> dict[str, Path]:
    return {"LD_LIBRARY_PATH": write_tree(stage.new_folder("host"), under(".", *libraries))}


def torch_and_torchvision(stage: Stage, torch_needs=(), imports=True) -> Path:
    core = Module("_core", needs=[LEAF, *torch_needs], runpath="$ORIGIN/lib")
    base = stage.wheel("base", {"base/_core.so": core, **under("base/lib", LEAF)})
    members = {"app/__init__.py": "import base._core" if imports else ""}
    return stage.site(base, stage.app(ext(LEAF), members, requires=["base"]))


def severity_of(stage: Stage, target: Path, library: str, env=None) -> str:
    """Also checks that the exit status follows it."""
    report = stage.wheelfix("check", "--json", target, env=env)
    severity = only(report, library=library)["severity"]
    assert report.code == (1 if report.findings(severity="error") else 0)
    return severity
