"""A build machine is a folder of libraries."""

from pathlib import Path

from fixtures.binaries import Library
from fixtures.tree import write_tree
from fixtures.wheels import read_members
from tests.e2e.stage import under


def machine(stage, *libraries: Library) -> Path:
    return write_tree(stage.new_folder("machine"), {"README": "", **under(".", *libraries)})


def copies(wheel: Path, folder: str = "app.libs/") -> list[str]:
    return sorted(name.split("/")[-1] for name in read_members(wheel) if folder in name)
