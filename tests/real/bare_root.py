"""A root folder with an interpreter and the few libraries that every manylinux host has."""

import re
import shutil
import sys
import sysconfig
from pathlib import Path

from fixtures.loader import Outcome, run

GUARANTEED = """libc.so.6 libdl.so.2 libgcc_s.so.1 libm.so.6 libpthread.so.0 libresolv.so.2
    librt.so.1 libstdc++.so.6 libz.so.1"""
DESKTOP = (
    "libexpat.so.1 libglib-2.0.so.0 libgobject-2.0.so.0 libX11.so.6 libXext.so.6 libXrender.so.1"
)
LIBRARIES = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))
STANDARD_LIBRARY = f"python{sys.version_info.major}.{sys.version_info.minor}"


def copy_into(root: Path, file: Path, place: str | Path) -> None:
    copy = root / Path(place).relative_to("/")
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, copy)


def make_bare_root(root: Path) -> Path:
    python = Path(sys.executable).resolve()
    copy_into(root, python, "/bin/python")
    for path in re.findall(r"(/\S+) \(0x", run(["ldd", python]).succeeded()):
        is_loader = Path(path).name.startswith("ld-")
        copy_into(root, Path(path), path if is_loader else LIBRARIES / Path(path).name)
    for name in GUARANTEED.split():
        copy_into(root, LIBRARIES / name, LIBRARIES / name)
    unwanted = shutil.ignore_patterns("site-packages", "test", "config-*", "__pycache__")
    shutil.copytree(sysconfig.get_path("stdlib"), root / "lib" / STANDARD_LIBRARY, ignore=unwanted)
    return root


def add_desktop_libraries(root: Path) -> None:
    """The rest of what the tags guarantee, with what those libraries need."""
    libraries = [LIBRARIES / name for name in DESKTOP.split()]
    for path in {
        *libraries,
        *map(Path, re.findall(r"=> (/\S+)", run(["ldd", *libraries]).succeeded())),
    }:
        copy_into(root, path, LIBRARIES / path.name)


def import_in(root: Path, wheel: Path, code: str, *beside: Path) -> Outcome:
    """Runs `code` in the root, with only these wheels installed."""
    shutil.rmtree(root / "site", ignore_errors=True)
    for each in (wheel, *beside):
        shutil.unpack_archive(each, root / "site", "zip")
    variables = {"PATH": "/usr/sbin:/usr/bin", "PYTHONHOME": "/", "PYTHONPATH": "/site"}
    return run(
        ["unshare", "--map-root-user", "chroot", root, "/bin/python", "-Sc", code], variables
    )
