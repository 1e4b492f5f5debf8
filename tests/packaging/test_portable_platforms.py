"""Each portable program works on wheels of its own platform, in a root that holds little else.

A root has one C library and no Python, so the wheels hold a program, and the root's own loader
judges them by running it. aarch64 programs run under qemu.
"""

import json
import re
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from fixtures.binaries import Library, Program
from fixtures.command import BUILD
from fixtures.loader import Outcome, run
from fixtures.wheels import make_wheel

pytestmark = pytest.mark.real

GLIBC_FILES = {
    "x86_64": {
        "lib64/ld-linux-x86-64.so.2": "/lib64/ld-linux-x86-64.so.2",
        "lib/x86_64-linux-gnu/libc.so.6": "/lib/x86_64-linux-gnu/libc.so.6",
    },
    "aarch64": {
        "lib/ld-linux-aarch64.so.1": "/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1",
        "lib/aarch64-linux-gnu/libc.so.6": "/usr/aarch64-linux-gnu/lib/libc.so.6",
    },
}


def put(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path)


def unpack(wheel, folder):
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            Path(archive.extract(name, folder)).chmod(0o755)


@dataclass
class Root:
    path: Path
    family: str
    machine: str
    compiler: dict
    """The arguments that make a Binary of this platform."""
    library_folder: Path

    def run(self, *command) -> Outcome:
        emulator = ["/qemu"] if self.machine == "aarch64" else []
        enter = [shutil.which("unshare"), "--map-root-user", "--root", self.path, "--wd=/work"]
        return run([*enter, *emulator, *command], {})

    def wheel(self, members, promise="linux") -> str:
        tag = f"py3-none-{promise}_{self.machine}"
        return make_wheel(self.path / "work", "demo", members, tag=tag).name

    def run_tool(self, wheel) -> Outcome:
        shutil.rmtree(self.path / "site", ignore_errors=True)
        unpack(self.path / "work" / wheel, self.path / "site")
        return self.run_installed_tool()

    def run_installed_tool(self) -> Outcome:
        """Started by the kernel, it would need /proc to find its $ORIGIN."""
        (loader,) = self.path.glob(f"lib*/ld-*{self.machine.replace('_', '?')}.so.*")
        return self.run(f"/{loader.relative_to(self.path)}", "/site/demo/tool")


def with_glibc(path, machine):
    for name, source in GLIBC_FILES[machine].items():
        put(source, path / name)
    (libc,) = path.rglob("libc.so.6")
    return {"compiler": f"{machine}-linux-gnu-gcc"}, libc.parent


def with_musl(path, machine):
    musl = (BUILD / "portable" / machine / "libraries/prefix/musl").resolve()
    files = musl / f"usr/lib/{machine}-linux-musl"
    (loader,) = (file for file in musl.rglob("libc.so") if not file.is_symlink())
    put(loader, path / f"lib/ld-musl-{machine}.so.1")
    # Alpine's name for it, which the musllinux tags promise.
    name = f"libc.musl-{machine}.so.1"
    (path / "lib" / name).symlink_to(f"ld-musl-{machine}.so.1")
    linked = path.with_name("link") / "libc.so"
    put(loader, linked)
    run(["patchelf", "--set-soname", name, linked]).succeeded()
    specs = linked.with_name("specs")
    specs.write_text((files / "musl-gcc.specs").read_text().replace("/usr/", f"{musl}/usr/"))
    flags = [f"-specs={specs}", f"-L{linked.parent}"]
    return {"compiler": f"{machine}-linux-gnu-gcc", "flags": flags}, path / "lib"


@pytest.fixture(
    params=["manylinux_x86_64", "musllinux_x86_64", "manylinux_aarch64", "musllinux_aarch64"]
)
def root(request, dist, tmp_path):
    family, machine = request.param.split("_", 1)
    path = tmp_path / "root"
    (wheel,) = dist.glob(f"*{family}*{machine}.whl")
    unpack(wheel, tmp_path / "wheelfix")
    put(next(tmp_path.glob("wheelfix/*.data/scripts/wheelfix")), path / "wheelfix")
    compiler, folder = (with_glibc if family == "manylinux" else with_musl)(path, machine)
    if machine == "aarch64":
        qemu = shutil.which("qemu-aarch64")
        put(qemu, path / "qemu")
        for library in re.findall(r"(/\S+) \(0x", run(["ldd", qemu]).succeeded()):
            put(library, path / library[1:])
    return Root(path, family, machine, compiler, folder)


def test_it_checks_and_repairs(root):
    inner = Library("libinner.so.1", exports=["inner"], value=42, **root.compiler)
    tool = Program(needs=[inner], imports=["inner"], **root.compiler)
    promise = {"manylinux": "manylinux_2_34", "musllinux": "musllinux_1_2"}[root.family]
    wheel = root.wheel({"demo/tool": tool, "demo/lib/libinner.so.1": inner}, promise)
    root.run_tool(wheel).failed("libinner.so.1")
    for target in (wheel, "/site"):
        root.run("/wheelfix", "check", "--strict", target).failed("libinner.so.1", "demo/tool")

    root.run("/wheelfix", "/site").succeeded()
    assert root.run_installed_tool().succeeded() == "42"
    root.run("/wheelfix", "check", "--strict", "/site").succeeded()

    root.run("/wheelfix", wheel).succeeded()
    assert root.run_tool(f"wheelhouse/{wheel}").succeeded() == "42"
    root.run("/wheelfix", "check", "--strict", f"wheelhouse/{wheel}").succeeded()


def test_it_bundles(root):
    outer = Library("libouter.so.1", exports=["outer"], value=7, **root.compiler)
    wheel = root.wheel({"demo/tool": Program(needs=[outer], imports=["outer"], **root.compiler)})
    installed = outer.write(root.library_folder / outer.soname)
    report = json.loads(root.run("/wheelfix", "--bundle", "--json", wheel).succeeded())
    installed.unlink()

    root.run_tool(wheel).failed("libouter.so.1")
    released = report["targets"][0]["output"]
    assert re.search(rf"{root.family}_\d_\d+_{root.machine}", released)
    assert root.run_tool(released).succeeded() == "7"
    root.run("/wheelfix", "check", "--strict", released).succeeded()
