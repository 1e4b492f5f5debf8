"""An example package that needs a repair once it is installed, and the checks of such a repair."""

import os
import shutil
import sys
from pathlib import Path

from fixtures.binaries import Library, Module
from fixtures.loader import Outcome, run_isolated
from fixtures.tree import differences, snapshot
from fixtures.wheels import PY3_TAG, make_wheel

PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"
IMPORT = "import example._ext as ext; print(ext.value())"

CUBLAS = Library("libcublas.so.11", exports=["cublasCreate_v2"], value=40)
HELPER = Library("libhelper.so.1", exports=["helper"], value=2)


def example_wheel(folder: Path, version: str = "1.0", value: int = 0) -> Path:
    """Needs a search path in a split environment, and an alias in a new folder in any."""
    module = Module(
        "_ext",
        needs=[CUBLAS, "libhelper.so"],
        imports=["cublasCreate_v2", "helper"],
        rpath="$ORIGIN/lib:$ORIGIN/../nvidia/cublas/lib",
        value=value,
    )
    members = {
        "example/__init__.py": "",
        "example/_ext.so": module,
        "example/lib/libhelper.so.1": HELPER,
    }
    return make_wheel(folder, "example", members, version=version, requires=["nvidia-cublas-cu11"])


def nvidia_wheel(folder: Path, name: str, members: dict[str, Library], **options) -> Path:
    return make_wheel(folder, f"nvidia-{name}-cu11", members, tag=PY3_TAG, purelib=True, **options)


def unpack(site: Path, *wheels: Path) -> Path:
    for wheel in wheels:
        shutil.unpack_archive(wheel, site, "zip")
    return site


def import_from(*sites: Path) -> Outcome:
    path = os.pathsep.join(str(site) for site in sites)
    return run_isolated(Path(sys.executable), "-S", "-c", IMPORT, env={"PYTHONPATH": path})


def file_times(root: Path) -> dict[Path, int]:
    return {path: path.lstat().st_mtime_ns for path in root.rglob("*") if not path.is_dir()}


def assert_round_trip(wheelfix, root: Path, load, *arguments, env=None) -> None:
    """`load` fails, works after a repair, and undo gives back everything under `root`."""
    load().failed("cannot open shared object file")
    before, times = snapshot(root), file_times(root)
    wheelfix("check", *(word for word in arguments if word != "--force"), expect=1, env=env)
    wheelfix(*arguments, expect=0, env=env)
    assert load().succeeded() == "42"
    wheelfix("check", *(word for word in arguments if word != "--force"), expect=0, env=env)

    repaired = snapshot(root)
    wheelfix(*arguments, expect=0, env=env)
    assert differences(repaired, snapshot(root)) == []

    wheelfix("undo", *arguments, expect=0, env=env)
    assert differences(before, snapshot(root)) == []
    assert file_times(root) == times
