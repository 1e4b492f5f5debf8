"""A small wheel that a test may bend before it is written, and the judges of what comes out."""

import zipfile
from collections.abc import Callable
from pathlib import Path

from fixtures.binaries import Library, Module
from fixtures.framing import framing_problems
from fixtures.loader import run
from fixtures.raw_zip import Member, wheel_members, write_record, zip_bytes
from fixtures.record import wheel_record_problems
from fixtures.wheels import NATIVE_TAG

LEAF = Library("libleaf.so.1", exports=["leaf"], value=42)


class OddWheel:
    """`NAME._ext` needs a library in `NAME/libs`, and reaches it only if the wheel is `healthy`."""

    def __init__(self, name: str = "pkg", *, healthy: bool = False):
        runpath = "$ORIGIN/libs" if healthy else None
        module = Module("_ext", needs=[LEAF], imports=["leaf"], runpath=runpath)
        self.name = name
        self.file_name = self.valid_name = f"{name}-1.0-{NATIVE_TAG}.whl"
        self.init = Member(f"{name}/__init__.py", b"# a package\n")
        self.module = Member(f"{name}/_ext.so", module.compile(), mode=0o100755)
        self.library = Member(f"{name}/libs/libleaf.so.1", LEAF.compile(), mode=0o100755)
        self.members = wheel_members(name, [self.init, self.module, self.library])
        self.metadata, self.wheel, self.record = self.members[-3:]
        self.pack: Callable[[list[Member]], bytes] = zip_bytes

    def add(self, *members: Member) -> None:
        """Adds members in front, with their rows."""
        self.members[:0] = members
        write_record(self.members)

    def edit(self, member: Member, change: Callable[[bytes], bytes]) -> None:
        """Changes a member's content and keeps its row right."""
        member.data = change(member.data)
        if member is not self.record:
            write_record(self.members)

    def write(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / self.file_name
        path.write_bytes(self.pack(self.members))
        return path


def assert_sound(wheel: Path) -> None:
    """RECORD is right, PyPI's framing rules hold, and zipfile and unzip read every member."""
    assert wheel_record_problems(wheel) == []
    assert framing_problems(wheel) == []
    run(["unzip", "-tqq", wheel]).succeeded()


def entries(wheel: Path) -> dict[str, zipfile.ZipInfo]:
    with zipfile.ZipFile(wheel) as archive:
        return {entry.filename: entry for entry in archive.infolist()}


def left_in(folder: Path) -> list[str]:
    """All that a run left in an output folder, hidden files too."""
    return sorted(path.name for path in folder.iterdir()) if folder.exists() else []
