"""Hatchling's hooks: a wheel holds what `make install` installs, and launcher.py.

By default the program is compiled here, against this machine's libraries. `make dist` sets
WHEELFIX_TREE to a tree that it has already installed, and WHEELFIX_PLATFORM to the tags for it.
"""

# Hatchling exists only in the build environment.
# mypy: allow-subclassing-any, disable-error-code="import-not-found"

import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

PORTABLE = os.environ.get("WHEELFIX_TREE")
PORTABLE_LICENCE = (
    "MIT AND LGPL-3.0-or-later AND LGPL-2.0-or-later AND BSD-3-Clause AND Zlib"
    " AND GPL-2.0-or-later WITH GCC-exception-2.0 AND GPL-3.0-or-later WITH GCC-exception-3.1"
)
NATIVE_PLATFORM = sysconfig.get_platform().replace("-", "_").replace(".", "_")


class Licence(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["license"] = PORTABLE_LICENCE if PORTABLE else "MIT"


class Program(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Removed when the hook is dropped, which is after the wheel is written.
        self.scratch = tempfile.TemporaryDirectory()
        tree = Path(PORTABLE) if PORTABLE else compile_tree(self.root, Path(self.scratch.name))
        build_data["pure_python"] = False
        platform = os.environ["WHEELFIX_PLATFORM"] if PORTABLE else NATIVE_PLATFORM
        build_data["tag"] = f"py3-none-{platform}"
        for file in sorted(path for path in tree.rglob("*") if path.is_file()):
            if file.parent == tree / "bin":
                build_data["shared_scripts"][str(file)] = file.name
            else:
                build_data["shared_data"][str(file)] = str(file.relative_to(tree))


def compile_tree(root: str, scratch: Path) -> Path:
    if sys.platform != "linux":
        sys.exit("wheelfix builds only on Linux")
    tree = scratch / "tree"
    install = ["make", "--silent", f"--jobs={len(os.sched_getaffinity(0))}", "install"]
    install += [f"BUILD={scratch / 'build'}", f"DESTDIR={tree}", "PREFIX="]
    for command in (["sh", "bootstrap", "--check", "build"], install):
        if subprocess.run(command, cwd=root, env={"CFLAGS": "-O2", **os.environ}).returncode:
            sys.exit("wheelfix could not be compiled: see the lines above")
    return tree
