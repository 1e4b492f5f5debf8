"""Bad input, the stated limits and failed writes: exit status 2, the cause, and nothing left."""

import bz2
import contextlib
import os
import random
import resource
import signal
import subprocess
import zlib
from collections.abc import Callable
from pathlib import Path

import pytest
from odd_wheel import LEAF, OddWheel, left_in

from fixtures.binaries import Library
from fixtures.raw_zip import ENCRYPTED, STORED, Member, end_records, zip_bytes
from fixtures.wheels import read_members

Fault = Callable[[OddWheel], object]
SANITIZED = "WHEELFIX_SANITIZER" in os.environ


def as_bytes(change: Callable[[bytes], bytes]) -> Fault:
    return lambda odd: setattr(odd, "pack", lambda members: change(zip_bytes(members)))


def with_member(name: str, data: bytes = b"x", **fields) -> Fault:
    return lambda odd: odd.members.insert(0, Member(name, data, **fields))


def without(*roles: str) -> Fault:
    return lambda odd: [odd.members.remove(getattr(odd, role)) for role in roles]


def flipped_bit(odd: OddWheel) -> None:
    odd.library.method = STORED
    odd.library.packed = odd.library.data[:-1] + bytes([odd.library.data[-1] ^ 1])


def member_inside_member(odd: OddWheel) -> None:
    """The headers all agree, but the second member's bytes are also the first one's content."""
    inner = Member("pkg/inner", b"x", STORED, central={"offset": 30 + len("pkg/outer")})
    inner_bytes = zip_bytes([Member("pkg/inner", b"x", STORED)]).split(b"PK\1\2")[0]
    odd.members[:0] = [Member("pkg/outer", inner_bytes, STORED), inner]


def cut_after_inner_wheel(odd: OddWheel) -> None:
    inner = zip_bytes(OddWheel("inner").members)
    odd.members.insert(0, Member("pkg/inner.whl", inner, STORED))
    as_bytes(lambda data: data[: data.index(inner) + len(inner) + 10])(odd)


BAD: dict[str, tuple[Fault, str]] = {
    "empty file": (as_bytes(lambda data: b""), "not a zip archive"),
    "web page": (as_bytes(lambda data: b"<html>404</html>\n" * 99), "not a zip archive"),
    "cut in half": (as_bytes(lambda data: data[: len(data) // 2]), "cut short"),
    "last byte lost": (as_bytes(lambda data: data[:-1]), "cut short"),
    "middle lost": (as_bytes(lambda data: data[:100] + data[200:]), "cut short"),
    "cut after an inner wheel": (cut_after_inner_wheel, "cut short"),
    "damaged directory": (as_bytes(lambda data: data.replace(b"PK\1\2", b"PK\1\1")), "directory"),
    "bad CRC": (lambda odd: odd.init.both(crc=1), "pkg/__init__.py: damaged: its CRC"),
    "bad CRC in WHEEL": (lambda odd: odd.wheel.both(crc=1), "WHEEL: damaged: its CRC"),
    "flipped bit": (flipped_bit, "libleaf.so.1: damaged: its CRC"),
    "bad stream": (with_member("a", packed=b"\7" * 9), "a: the compressed data is damaged"),
    "longer than stated": (lambda odd: odd.module.both(size=99), "more than its stated size"),
    "shorter than stated": (lambda odd: odd.init.both(size=99), "less than its stated size"),
    "absolute name": (with_member("/tmp/a.py"), "/tmp/a.py: an absolute name"),
    "climbing name": (with_member("../a.py"), "../a.py: a name with '..'"),
    "climbing inside": (with_member("pkg/../../a.py"), "a name with '..'"),
    "no name": (with_member(""), "no name"),
    "zero in a name": (with_member("pkg/a.py\0.txt"), "zero byte"),
    "duplicate": (with_member("pkg/__init__.py"), "duplicate"),
    "duplicate in disguise": (with_member("pkg/.//__init__.py"), "duplicate"),
    "two names for one header": (lambda odd: odd.module.central.update(offset=0), "overlap"),
    "member inside a member": (member_inside_member, "pkg/outer and pkg/inner overlap"),
    "member into the directory": (lambda odd: odd.record.both(packed=900), "overlaps"),
    "member outside": (lambda odd: odd.init.central.update(offset=1 << 30), "outside the archive"),
    "other local name": (lambda odd: odd.init.local.update(name=b"a.py"), "another name"),
    "other local method": (lambda odd: odd.init.local.update(method=0), "compression methods"),
    "encrypted": (lambda odd: odd.init.both(flags=ENCRYPTED), "__init__.py: it is encrypted"),
    "bzip2": (with_member("a", method=12, packed=bz2.compress(b"x")), "compression method 12"),
    "unknown method": (with_member("a", method=77), "a: unknown compression method 77"),
    "no members": (lambda odd: odd.members.clear(), "no .dist-info"),
    "no dist-info": (without("metadata", "wheel", "record"), "no .dist-info"),
    "two dist-infos": (with_member("b-1.dist-info/METADATA"), "more than one .dist-info"),
    "no WHEEL": (without("wheel"), "WHEEL is missing"),
    "no METADATA": (without("metadata"), "METADATA is missing"),
}


def assert_refused(code: int, message: str, wheel: Path, cause: str) -> None:
    assert code == 2, message
    assert wheel.name in message and cause in message
    assert left_in(wheel.parent / "wheelhouse") == []


@pytest.mark.parametrize("case", BAD)
def test_bad_input_is_refused(case, wheelfix, tmp_path):
    fault, cause = BAD[case]
    odd = OddWheel()
    fault(odd)
    wheel = odd.write(tmp_path)
    for command in ("repair", "check"):
        report = wheelfix(command, wheel)
        assert_refused(report.code, report.stderr, wheel, cause)


def test_a_bad_wheel_does_not_stop_the_others(wheelfix, tmp_path):
    bad, good = OddWheel("bad"), OddWheel("good")
    bad.init.both(crc=1)
    report = wheelfix("--json", bad.write(tmp_path), good.write(tmp_path), expect=2)
    assert [target["status"] for target in report.json["targets"]] == ["failed", "repaired"]
    assert left_in(tmp_path / "wheelhouse") == [good.file_name]


def test_files_that_only_look_like_elf_are_copied_untouched(wheelfix, tmp_path):
    library = LEAF.compile()
    cubin = library[:18] + (190).to_bytes(2, "little") + library[20:]
    damaged = {"pkg/magic": b"\177ELF", "pkg/cut.so": library[:200]}
    sound = {"pkg/kernel.cubin": cubin, "pkg/a.o": Library(flags=["-c"]).compile()}
    odd = OddWheel()
    odd.add(*(Member(name, data) for name, data in (damaged | sound).items()))
    report = wheelfix("--json", odd.write(tmp_path), expect=0)
    assert [change["file"] for change in report.changes()] == ["pkg/_ext.so"]
    warned = {name for finding in report.findings(severity="warning") for name in finding["files"]}
    assert warned == damaged.keys()
    assert read_members(tmp_path / report.outputs[0]).items() >= (damaged | sound).items()


def run_limited(wheelfix, wheel: Path, limits: dict[int, int]) -> subprocess.CompletedProcess:
    def limit() -> None:
        for kind, value in limits.items():
            resource.setrlimit(kind, (value, value))

    command = [wheelfix.program, wheel]
    return subprocess.run(
        command, cwd=wheelfix.cwd, preexec_fn=limit, capture_output=True, text=True
    )


def inflating_to(member: Member, mebibytes: int, pattern: bytes = b"\0") -> None:
    """Gives the member that much content without ever holding it."""
    deflater = zlib.compressobj(wbits=-15)
    block = deflater.compress(pattern * ((1 << 20) // len(pattern)))
    block += deflater.flush(zlib.Z_FULL_FLUSH)
    member.packed, member.zip64 = block * mebibytes + deflater.flush(), True
    member.both(size=mebibytes << 20)


def too_many_members(odd: OddWheel) -> None:
    whole = zip_bytes([Member("a", method=STORED)])
    local, central = whole[:31], whole[31:-22]
    count = (1 << 20) + 1
    tail = end_records(count, len(central) * count, len(local))
    odd.pack = lambda members: local + central * count + tail


def huge_directory(odd: OddWheel) -> None:
    size = (128 << 20) + 1
    odd.pack = lambda members: bytes(size) + end_records(1, size, 0)


PAST_A_LIMIT: dict[str, tuple[Fault, str]] = {
    "members": (too_many_members, "1048577 members are past the limit of 1048576"),
    "directory": (huge_directory, "directory is past the limit of 128 MiB"),
    "RECORD": (lambda odd: inflating_to(odd.record, 3000), "RECORD: past the limit of 128 MiB"),
    "METADATA": (lambda odd: inflating_to(odd.metadata, 17), "METADATA: past the limit of 16 MiB"),
    "WHEEL": (lambda odd: inflating_to(odd.wheel, 3000), "WHEEL: past the limit of 16 MiB"),
    "rows": (lambda odd: odd.edit(odd.record, lambda data: b"a\n" * (3 << 20)), "2097152 lines"),
    "expansion": (lambda odd: inflating_to(odd.init, 9000), "past the limit on expansion"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit_the_refusal_fits_in_2_gib(case, wheelfix, tmp_path):
    fault, cause = PAST_A_LIMIT[case]
    odd = OddWheel()
    fault(odd)
    wheel = odd.write(tmp_path)
    # A sanitizer reserves terabytes of addresses.
    done = run_limited(wheelfix, wheel, {} if SANITIZED else {resource.RLIMIT_AS: 2 << 30})
    assert_refused(done.returncode, done.stderr, wheel, cause)


@pytest.fixture(scope="module")
def bulky() -> dict[bool, OddWheel]:
    """One wheel that is copied and one that is rewritten, each of many buffers' size."""
    wheels = {healthy: OddWheel(healthy=healthy) for healthy in (True, False)}
    for odd in wheels.values():
        odd.add(Member("pkg/noise", random.Random(1).randbytes(24 << 20), STORED))
    return wheels


@pytest.mark.parametrize("healthy", [True, False], ids=["copy", "rewrite"])
@pytest.mark.parametrize("room", [0.05, 0.5, 0.99999])
def test_a_full_disk_leaves_the_old_output_and_nothing_else(
    healthy, room, bulky, wheelfix, tmp_path
):
    wheel = bulky[healthy].write(tmp_path)
    (output,) = wheelfix.repair(wheel)
    limit = int(output.stat().st_size * room)
    output.write_text("from an earlier run")
    done = run_limited(wheelfix, wheel, {resource.RLIMIT_FSIZE: limit})
    assert done.returncode == 2
    assert f"wheelhouse/{wheel.name}: cannot write: File too large" in done.stderr
    assert left_in(output.parent) == [output.name]
    assert output.read_text() == "from an earlier run"


def stop_while_writing(process: subprocess.Popen, folder: Path) -> bool:
    """Lets the process run in short steps, and leaves it stopped with a temporary file open."""
    while True:
        process.send_signal(signal.SIGSTOP)
        if process.returncode is not None:
            return False
        event = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if event.si_code != os.CLD_STOPPED:
            return False
        if any(name.startswith(".wheelfix-tmp-") for name in left_in(folder)):
            return True
        process.send_signal(signal.SIGCONT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.001)


@pytest.mark.parametrize("healthy", [True, False], ids=["copy", "rewrite"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_signal_leaves_no_temporary_file(number, healthy, bulky, wheelfix, tmp_path):
    wheel = bulky[healthy].write(tmp_path)
    for attempt in range(50):  # the write is short, so on a busy machine it can be missed
        folder = tmp_path / f"out{attempt}"
        with subprocess.Popen(
            [wheelfix.program, "-q", wheel, "-w", folder],
            preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        ) as process:
            if stop_while_writing(process, folder):
                process.send_signal(number)
                process.send_signal(signal.SIGCONT)
                break
        (folder / wheel.name).unlink()
    assert process.returncode == -number
    assert left_in(folder) == []
