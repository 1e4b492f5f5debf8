"""Short ways to make a wheel, install it, load it, and read what a repair did to it.

Most tests revolve around one distribution, `app`, with one module, `app._ext`. Its `value()` is
the sum of the libraries that it calls, so the number says which copies were loaded.
"""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fixtures.binaries import Library, Module
from fixtures.command import Report, Wheelfix
from fixtures.environment import Environment, Installer, make_environment
from fixtures.loader import Argument, Outcome, Variables, run, run_isolated
from fixtures.record import wheel_record_problems
from fixtures.tree import Content, differences, snapshot
from fixtures.wheels import PY3_TAG, make_wheel, read_members

PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"
EXT = "app/_ext.so"
IMPORT = "import app._ext as ext; print(ext.value())"
NOT_FOUND = "cannot open shared object file"

CUBLAS = Library("libcublas.so.11", exports=["cublas"], value=40)
CUBLAS_FOLDER = "nvidia/cublas/lib"
TO_CUBLAS = f"$ORIGIN/../{CUBLAS_FOLDER}"
LEAF = Library("libleaf.so.1", exports=["leaf"], value=2)


def calling(*libraries: Library, **fields) -> dict:
    """The fields of a file that needs these libraries and calls all that they export."""
    return {
        "needs": libraries,
        "imports": [name for library in libraries for name in library.exports],
        **fields,
    }


def ext(*libraries: Library, **fields) -> Module:
    return Module("_ext", **calling(*libraries, **fields))


def under(folder: str, *libraries: Library) -> dict[str, Content]:
    """Members for libraries that are named by their SONAMEs."""
    return {f"{folder}/{library.soname}": library for library in libraries}


def with_dlopen_note(binary, note: str):
    """`binary` with a .note.dlopen section that holds this JSON text."""
    data = ",".join(str(byte) for byte in note.encode() + b"\0")
    assembly = (
        '.pushsection .note.dlopen, \\"a\\", @note; .balign 4; '
        f".long 4, {len(note.encode()) + 1}, 0x407c0c0a; .byte 70, 68, 79, 0; "
        f".byte {data}; .balign 4; .popsection"
    )
    return replace(binary, source=f'{binary.source}\n__asm__("{assembly}");')


def opening(binary, name: str, priority: str = "required"):
    """`binary`, which now opens `name` as it loads and says so in its .note.dlopen."""
    note = f'[{{"soname": ["{name}"], "priority": "{priority}"}}]'
    return with_dlopen_note(replace(binary, opens=[name]), note)


class Dynamic(NamedTuple):
    """What readelf finds in a dynamic section."""

    tag: str | None
    entries: list[str]
    needed: list[str]
    soname: str | None


def readelf(option: str, file: Path, member: str | None = None) -> str:
    """readelf's output for `file`, or for that member of the wheel `file`."""
    with tempfile.NamedTemporaryFile() as copy:
        copy.write(read_members(file)[member] if member else file.read_bytes())
        copy.flush()
        return run(["/usr/bin/readelf", "--wide", option, copy.name], {}).succeeded()


def dynamic(file: Path, member: str | None = None) -> Dynamic:
    rows = re.findall(r"\((\w+)\) .*?\[(.*)\]", readelf("--dynamic", file, member))
    paths = [(tag, text.split(":")) for tag, text in rows if tag in ("RPATH", "RUNPATH")]
    ((tag, entries),) = paths or [(None, [])]
    needed = [text for kind, text in rows if kind == "NEEDED"]
    return Dynamic(tag, entries, needed, dict(rows).get("SONAME"))


def twin(half: str, folder: str, *, depth: int = 1, python: str = PYTHON) -> str:
    """The entry that leads to `folder` in `half`, from `depth` folders below site-packages."""
    return f"$ORIGIN/{'../' * (depth + 3)}{half}/{python}/site-packages/{folder}"


def unfixed(report: Report, *severities: str) -> set[tuple[str, str]]:
    """The code and library of each error and warning, or whatever `severities` names, left."""
    wanted = severities or ("error", "warning")
    return {
        (finding["code"], finding["library"])
        for finding in report.findings(fixed=False)
        if finding["severity"] in wanted
    }


def only(report: Report, **fields: object):
    """The one finding that has these values."""
    findings = report.findings(**fields)
    assert len(findings) == 1, f"expected one finding with {fields}:\n{report}"
    return findings[0]


class Stage:
    """Makes things in one temporary folder, in which wheelfix also runs."""

    def __init__(self, folder: Path, wheelfix: Wheelfix) -> None:
        self.folder = folder
        self.wheelfix = wheelfix
        self._count = 0

    def new_folder(self, stem: str) -> Path:
        self._count += 1
        return self.folder / f"{stem}{self._count}"

    def wheel(self, name: str, members: Mapping[str, Content], **options) -> Path:
        return make_wheel(self.new_folder("dist"), name, members, **options)

    def app(self, module: Content, members: Mapping[str, Content] | None = None, **options) -> Path:
        return self.wheel("app", {"app/__init__.py": "", EXT: module, **(members or {})}, **options)

    def nvidia(self, name: str, folder: str, *libraries: Library, **options) -> Path:
        """A wheel like NVIDIA's: for any Python, and purelib although it holds libraries."""
        members = {"nvidia/__init__.py": "", **under(f"nvidia/{folder}/lib", *libraries)}
        return self.wheel(f"nvidia-{name}", members, **{"tag": PY3_TAG, "purelib": True, **options})

    def cublas(self, **options) -> Path:
        return self.nvidia("cublas-cu11", "cublas", CUBLAS, **options)

    def cublas_user(self, members: Mapping[str, Content] | None = None, **options) -> Path:
        """A wheel like torch's, which finds cuBLAS only where lib and lib64 are one folder."""
        options.setdefault("requires", ["nvidia-cublas-cu11"])
        return self.app(ext(CUBLAS, rpath=TO_CUBLAS), members, **options)

    def install(
        self, *wheels: Path, split: bool = True, installer: Installer = "uv"
    ) -> Environment:
        environment = make_environment(self.new_folder("env"), split=split)
        environment.install(*wheels, installer=installer)
        return environment

    def site(self, *wheels: Path) -> Path:
        """One site folder with these wheels unpacked: quick, where installers do not matter."""
        site = self.new_folder("site")
        for wheel in wheels:
            shutil.unpack_archive(wheel, site, "zip")
        return site

    def load(self, *wheels: Path, code: str = IMPORT, env: Variables | None = None) -> Outcome:
        return run_in(self.site(*wheels), code, env=env)

    def repair(self, *arguments: Argument, expect: int = 0, env: Variables | None = None) -> Report:
        """Repairs wheels into a new folder. Each RECORD is checked, and so is a second run.

        An argument that is a Path and does not follow `--with` is a target.
        """
        first = self._repair(arguments, expect, env)
        outputs = iter(first.outputs)
        again = [
            next(outputs) if isinstance(word, Path) and previous != "--with" else word
            for previous, word in zip(("", *arguments), arguments, strict=False)
        ]
        second = self._repair(again, expect, env)
        for old, new in zip(first.outputs, second.outputs, strict=True):
            assert wheel_record_problems(old) == []
            assert (old.name, old.read_bytes()) == (new.name, new.read_bytes()), second
        assert second.changes() == []
        return first

    def withheld(self, *arguments: Argument, env: Variables | None = None) -> Report:
        """A run of --bundle that fails, and leaves every file as it was."""
        before = snapshot(self.folder)
        report = self._repair(["--bundle", *arguments], 1, env)
        assert (report.target["status"], report.target["output"]) == ("withheld", None)
        assert differences(before, snapshot(self.folder)) == []
        return report

    def repaired(self, wheel: Path, *options: Argument, expect: int = 0) -> Path:
        return self.repair(wheel, *options, expect=expect).outputs[0]

    def _repair(self, arguments: Iterable[Argument], expect: int, env: Variables | None) -> Report:
        folder = self.new_folder("out")
        return self.wheelfix("--json", "-w", folder, *arguments, expect=expect, env=env)

    def check(self, *arguments: Argument, expect: int, env: Variables | None = None) -> Report:
        return self.wheelfix("check", "--json", *arguments, expect=expect, env=env)


def run_in(site: Path, code: str = IMPORT, env: Variables | None = None) -> Outcome:
    """Runs Python code that sees only this site folder, without ld.so.cache."""
    return run_isolated(
        Path(sys.executable), "-S", "-c", code, env={"PYTHONPATH": site, **(env or {})}
    )


def open_by_path(*names: str) -> str:
    """Python code that opens these files, named from site-packages, as ctypes users do."""
    return (
        "import ctypes, os, sys\n"
        f"for name in {list(names)!r}:\n"
        "    paths = [os.path.join(folder, name) for folder in sys.path]\n"
        "    ctypes.CDLL(next(filter(os.path.exists, paths)))\n"
    )


def changed_members(before: Path, after: Path) -> Sequence[str]:
    """The members that were added, removed or changed, apart from RECORD."""
    old, new = read_members(before), read_members(after)
    names = {*old, *new}
    return sorted(n for n in names if old.get(n) != new.get(n) and not n.endswith("/RECORD"))
