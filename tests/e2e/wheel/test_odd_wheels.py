"""Wheels as they really are: each is repaired normally, and passes the strictest checks after."""

import base64
import functools
import hashlib
import http.server
import os
import random
import re
import struct
import threading
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

import pytest
from odd_wheel import OddWheel, assert_sound, entries, left_in

from fixtures.command import ROOT, Wheelfix
from fixtures.environment import make_environment
from fixtures.framing import framing_problems
from fixtures.loader import run
from fixtures.raw_zip import STORED, Member, dos_time, write_record, zip_bytes
from fixtures.record import record_hash
from fixtures.wheels import read_members

Oddity = Callable[[OddWheel], object]


def text(file: str, change: Callable[[bytes], bytes]) -> Oddity:
    return lambda odd: odd.edit(getattr(odd, file), change)


def each(**values: object) -> Oddity:
    return lambda odd: [vars(member).update(values) for member in odd.members]


def added(name: str, data: bytes = b"x", **fields) -> Oddity:
    """`*` in the name stands for the distribution's."""
    return lambda odd: odd.add(Member(name.replace("*", odd.name), data, **fields))


def packed(pack: Callable[[list[Member]], bytes]) -> Oddity:
    return lambda odd: setattr(odd, "pack", pack)


def renamed(name: str) -> Oddity:
    return lambda odd: setattr(odd, "file_name", name.replace("*", odd.valid_name[:-4]))


def first_hash(write: Callable[[bytes], str]) -> Oddity:
    def bend(odd: OddWheel) -> None:
        column = write(odd.init.data).encode()
        odd.record.data = re.sub(rb"sha256=[^,]*", column, odd.record.data, count=1)

    return bend


def in_base64(algorithm: str) -> Callable[[bytes], str]:
    def write(data: bytes) -> str:
        digits = base64.urlsafe_b64encode(hashlib.new(algorithm, data).digest())
        return f"{algorithm}={digits.decode().rstrip('=')}"

    return write


def strange_names(odd: OddWheel) -> None:
    names = ["a,b.txt", 'say "hi".txt', " two  spaces .txt", "naïve/日本語.txt", "'", "a..b/..c"]
    odd.add(*(Member(f"{odd.name}/{name}", b"x") for name in names))


def unquoted_comma(odd: OddWheel) -> None:
    added("*/a,b.txt")(odd)
    odd.record.data = odd.record.data.replace(b'"', b"")


def unflagged_utf8(odd: OddWheel) -> None:
    added("*/naïve.txt")(odd)
    odd.members[0].both(flags=0)


def signed(odd: OddWheel) -> None:
    odd.members.append(Member(odd.record.name + ".jws", b"{}"))


def slack_after_stream(odd: OddWheel) -> None:
    for member in (odd.init, odd.module):
        member.packed = member.packed_bytes() + b"slack"


def lower_keys(data: bytes) -> bytes:
    return re.sub(rb"(?m)^[\w-]+:", lambda key: key[0].lower(), data)


def crlf(data: bytes) -> bytes:
    return data.replace(b"\n", b"\r\n")


def bom(data: bytes) -> bytes:
    return "\ufeff".encode() + data


def blank_lines(data: bytes) -> bytes:
    return b"\n" + data.replace(b"\n", b"\n\n")


def trailing_spaces(data: bytes) -> bytes:
    return data.replace(b"\n", b"  \n")


# Installers and PyPI take these as they are, so they are no reason to rewrite a wheel.
HARMLESS: dict[str, Oddity] = {
    "plain": lambda odd: None,
    "strange_names": strange_names,
    "crlf_wheel": text("wheel", crlf),
    "crlf_metadata": text("metadata", crlf),
    "crlf_record": text("record", crlf),
    "case_metadata": text("metadata", lower_keys),
    "case_record": text("record", lambda data: data.replace(b"sha256", b"SHA256")),
    "spaces_wheel": text("wheel", trailing_spaces),
    "unended_record": text("record", bytes.rstrip),
    "folder_row": text("record", lambda data: b"folder/,,\n" + data),
    "padded_hash": first_hash(lambda data: in_base64("sha256")(data) + "="),
    "hex_hash": first_hash(lambda data: f"sha256={hashlib.sha256(data).hexdigest()}"),
    "stored": each(method=STORED),
    "empty_deflated": added("*/empty.py", b""),
    "empty_stored": added("*/empty.py", b"", method=STORED),
    "folder": added("*/libs/", b"", method=STORED, mode=0o040755),
    "deflated_folder": added("*/libs/", b"", mode=0o040755),
    "symlink": added("*/libs/libleaf.so", b"libleaf.so.1", method=STORED, mode=0o120777),
    "signed": signed,
    "nested_dist_info": added("*/_vendor/other-2.dist-info/RECORD"),
    "nested_archive": added("*/inner.whl", zip_bytes([Member("a", b"a")]), method=STORED),
    "data_scripts": added("*-1.0.data/scripts/data_script", b"#!python\n", mode=0o100755),
    "data_platlib": added("*-1.0.data/platlib/in_platlib.py"),
    "data_data": added("*-1.0.data/data/share/data.txt"),
    "needless_zip64": each(zip64=True),
    "zip64_end": packed(lambda members: zip_bytes(members, zip64=True)),
    "time_field": each(extra=struct.pack("<HHBI", 0x5455, 5, 1, 1700000000)),
    "archive_comment": packed(lambda members: zip_bytes(members, comment=b"made by hand")),
    "record_first": lambda odd: odd.members.reverse(),
    "second_download": renamed("* (1).whl"),
    "short_name": renamed("x (1).whl"),
    "capitals": renamed("X.WHL"),
}

STALE: dict[str, Oddity] = {
    "wrong_hash": first_hash(lambda data: record_hash(bytes(32))),
    "weak_hash": first_hash(in_base64("md5")),
    "wrong_sha512": first_hash(lambda data: in_base64("sha512")(b"other")),
    "no_hash": first_hash(lambda data: ""),
    "wrong_size": text("record", lambda data: data.replace(b"\n", b"0\n", 1)),
    "missing_row": text("record", lambda data: data.split(b"\n", 1)[1]),
    "extra_row": text("record", lambda data: b"gone.py,,\n" + data),
    "second_row": text("record", lambda data: data + data.split(b",")[0] + b",,\n"),
    "own_row_missing": text("record", lambda data: data.rsplit(b"\n", 2)[0] + b"\n"),
    "own_row_hashed": text("record", lambda data: data[:-2] + b"sha256=AAAA,1\n"),
    "backslashes": text("record", lambda data: data.replace(b"/", b"\\")),
    "unquoted_comma": unquoted_comma,
    "empty_record": text("record", lambda data: b""),
    "no_record": lambda odd: odd.members.pop(),
}

# One of pip, uv and PyPI refuses each of these.
REFUSED: dict[str, Oddity] = {
    "bom_wheel": text("wheel", bom),
    "bom_metadata": text("metadata", bom),
    "bom_record": text("record", bom),
    "blank_wheel": text("wheel", blank_lines),
    "blank_metadata": text("metadata", blank_lines),
    "blank_record": text("record", blank_lines),
    "case_wheel": text("wheel", lower_keys),
    "spaces_metadata": text("metadata", trailing_spaces),
    "spaces_record": text("record", trailing_spaces),
    "fourth_column": text("record", lambda data: data.replace(b"\n", b",more\n")),
    "slack": slack_after_stream,
    "local_crc": lambda odd: odd.init.local.update(crc=1),
}

MISFRAMED: dict[str, Oddity] = {
    "descriptors": each(descriptor=True),
    "entry_comments": each(comment=b"a comment"),
    "leading_bytes": packed(lambda members: b"#!/bin/sh\n" + zip_bytes(members)),
    "trailing_bytes": packed(lambda members: zip_bytes(members) + bytes(512)),
    "gaps": each(before=b"gap"),
    "unlisted_member": lambda odd: odd.members.append(Member("hidden.py", b"x", listed=False)),
    "local_size": lambda odd: odd.init.local.update(size=1),
    "padded_extra": lambda odd: odd.init.local.update(extra=bytes(3)),
    "deflated_to_nothing": added("*/empty.py", b"", packed=b""),
    "unflagged_utf8": unflagged_utf8,
}

ODDITIES = HARMLESS | STALE | REFUSED | MISFRAMED


def bent(case: str, *, healthy: bool = False) -> OddWheel:
    odd = OddWheel(case, healthy=healthy)
    ODDITIES[case](odd)
    return odd


@pytest.fixture(scope="module")
def repaired(tmp_path_factory) -> dict[str, Path]:
    """Each odd wheel, repaired in a run of its own, all in one folder."""
    folder = tmp_path_factory.mktemp("odd")
    return {case: Wheelfix(folder).repair(bent(case).write(folder))[0] for case in ODDITIES}


@pytest.mark.parametrize("case", ODDITIES)
def test_the_output_is_sound_and_a_second_run_changes_nothing(case, repaired, wheelfix):
    odd, output = bent(case), repaired[case]
    assert output.name == odd.valid_name
    assert_sound(output)

    rewritten = {odd.module.name, odd.wheel.name, odd.metadata.name, odd.record.name}
    kept = [m for m in odd.members if m.listed and not m.name.endswith(("RECORD.jws", "RECORD"))]
    after, contents = entries(output), read_members(output)
    assert [name for name in after if not name.endswith("RECORD")] == [m.name for m in kept]
    for member in kept:
        assert after[member.name].external_attr >> 16 == member.mode
        assert not member.data or after[member.name].compress_type == member.method
        assert member.name in rewritten or contents[member.name] == member.data

    again = wheelfix("--json", output, expect=0)
    assert again.target["status"] == "unchanged"
    assert (wheelfix.cwd / again.outputs[0]).read_bytes() == output.read_bytes()


@pytest.fixture(scope="module")
def server(repaired):
    """The URL of the repaired wheels. It serves no ranges, so uv has to stream each one."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    class Patient(http.server.ThreadingHTTPServer):
        request_queue_size = 256

        def handle_error(self, *arguments):
            pass  # uv hangs up once it has seen METADATA

    handler = functools.partial(Quiet, directory=repaired["plain"].parent)
    with Patient(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


IMPORT_ALL = """
import importlib, sys
print({importlib.import_module(name + "._ext").value() for name in sys.argv[1:]})
"""


def test_the_module_fails_before_the_repair(tmp_path, plain_env):
    plain_env.install(bent("plain").write(tmp_path))
    plain_env.run(IMPORT_ALL, "plain").failed("libleaf.so.1: cannot open shared object file")


@pytest.mark.parametrize("installer", ["pip", "uv", "uv over http"])
def test_every_output_installs_and_loads(installer, repaired, server, tmp_path, monkeypatch):
    environment = make_environment(tmp_path / "env")
    if installer == "uv over http":
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        urls = [f"{server}/{wheel.name}" for wheel in repaired.values()]
        environment.uv("install", "--no-index", "--no-deps", *urls).succeeded()
    else:
        environment.install(*repaired.values(), installer=installer)
    assert environment.run(IMPORT_ALL, *ODDITIES).succeeded() == "{42}"


@pytest.mark.parametrize("case", ODDITIES)
def test_a_wheel_that_loads_is_rewritten_only_if_it_is_stale_or_refused(case, wheelfix, tmp_path):
    wheel = bent(case, healthy=True).write(tmp_path)
    report = wheelfix("--json", wheel, expect=0)
    output = tmp_path / report.outputs[0]
    assert (output.read_bytes() == wheel.read_bytes()) == (case in HARMLESS)
    assert case not in MISFRAMED or framing_problems(wheel) != []
    if case not in HARMLESS:
        assert_sound(output)
    warnings = [finding["message"] for finding in report.findings(severity="warning")]
    assert any("RECORD" in message for message in warnings) == (case in STALE)


def test_dropping_a_signature_draws_a_warning(wheelfix, tmp_path):
    report = wheelfix("--json", bent("signed").write(tmp_path), expect=0)
    assert "RECORD.jws" in str(report.findings(severity="warning"))
    assert not any(name.endswith(".jws") for name in entries(tmp_path / report.outputs[0]))


@pytest.mark.parametrize("algorithm", ["sha384", "sha512", "sha3_256"])
def test_a_stronger_hash_is_checked_and_kept(algorithm, wheelfix, tmp_path):
    odd = OddWheel()
    first_hash(in_base64(algorithm))(odd)
    report = wheelfix("--json", odd.write(tmp_path), expect=0)
    assert report.findings(severity="warning") == []
    record = read_members(tmp_path / report.outputs[0])[odd.record.name]
    assert record.splitlines()[0] == odd.record.data.splitlines()[0]


@pytest.mark.parametrize("line", ["Root-Is-Purelib: True", "Root-Is-Purelib:\r\n true "])
def test_wheel_is_edited_in_one_line(line, wheelfix, tmp_path):
    odd = OddWheel(healthy=True)
    expected = crlf(odd.wheel.data) + b"\r\n"
    odd.edit(odd.wheel, lambda data: expected.replace(b"Root-Is-Purelib: false", line.encode()))
    (output,) = wheelfix.repair(odd.write(tmp_path))
    assert read_members(output)[odd.wheel.name] == expected


def test_names_with_control_characters_or_old_encodings_survive(wheelfix, tmp_path):
    odd = OddWheel()
    odd.add(Member("pkg/\x1b[31m\n.txt", b"x"), Member("pkg/café.txt", b"x"))
    odd.members[1].both(name="pkg/café.txt".encode("cp437"), flags=0)
    (output,) = wheelfix.repair(odd.write(tmp_path))
    assert list(entries(output))[:2] == ["pkg/\x1b[31m\n.txt", "pkg/café.txt"]
    assert wheelfix("--json", output, "-w", "again", expect=0).target["status"] == "unchanged"


@pytest.mark.skipif("WHEELFIX_SANITIZER" in os.environ, reason="it is slow under a sanitizer")
def test_a_hundred_thousand_members(wheelfix, tmp_path):
    odd = OddWheel()
    odd.add(*(Member(f"pkg/{n // 999}/{n}.py", b"%d" % n, STORED) for n in range(100_000)))
    (output,) = wheelfix.repair(odd.write(tmp_path))
    assert_sound(output)
    assert len(entries(output)) == len(odd.members)


def packed_bytes(wheel: Path, name: str) -> bytes:
    entry, data = entries(wheel)[name], wheel.read_bytes()
    start = (
        entry.header_offset + 30 + sum(struct.unpack_from("<HH", data, entry.header_offset + 26))
    )
    return data[start : start + entry.compress_size]


ODD_TIMES = [dos_time(2021, 3, 14, 2, 30), dos_time(2021, 11, 7, 1, 30), 0, dos_time(2107, 12, 31)]


@pytest.fixture(scope="module")
def sizeable(tmp_path_factory) -> Path:
    """A wheel whose module is long enough to have checkpoints and to be shared by threads."""
    numbers = random.Random(1)
    words = [numbers.randbytes(numbers.randrange(2, 60)) for _ in range(900)]
    odd = OddWheel()
    odd.edit(odd.module, lambda data: data + b"".join(numbers.choices(words, k=500_000)))
    odd.add(*(Member(f"pkg/{time}.py", b"pass\n" * 99, time=time) for time in ODD_TIMES))
    return odd.write(tmp_path_factory.mktemp("sizeable"))


def test_members_stay_compressed_as_they_were(sizeable, wheelfix):
    (output,) = wheelfix.repair(sizeable)
    assert_sound(output)
    for name in ("pkg/0.py", "pkg/libs/libleaf.so.1"):
        assert packed_bytes(output, name) == packed_bytes(sizeable, name)
    before = packed_bytes(sizeable, "pkg/_ext.so")
    assert before[100_000:-100_000] in packed_bytes(output, "pkg/_ext.so")


def test_the_bytes_do_not_depend_on_threads_or_time_zone(sizeable, wheelfix):
    outputs = set()
    for jobs, zone in [(1, "UTC0"), (2, "EST5EDT,M3.2.0,M11.1.0"), (3, "AAA-14"), (16, "BBB11")]:
        report = wheelfix("--json", "-j", str(jobs), sizeable, expect=0, env={"TZ": zone})
        output = wheelfix.cwd / report.outputs[0]
        outputs.add(output.read_bytes())
    assert len(outputs) == 1
    times = {name: entry.date_time for name, entry in entries(sizeable).items()}
    assert {name: entry.date_time for name, entry in entries(output).items()} == times


@pytest.mark.skipif("WHEELFIX_SANITIZER" in os.environ, reason="it builds a second program")
def test_the_bytes_do_not_depend_on_the_inflater(sizeable, wheelfix, build):
    if b"isal_inflate" not in wheelfix.program.read_bytes():
        pytest.skip("this build has no ISA-L to compare with zlib")
    other = build / "zlib-only"
    variables = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    make = ["make", "-s", "-j2", "ISAL=no", "CFLAGS=-O0", f"BUILD={other}", other / "wheelfix"]
    run(make, variables, cwd=ROOT).succeeded()
    assert b"isal_inflate" not in (other / "wheelfix").read_bytes()
    (with_zlib,) = Wheelfix(wheelfix.cwd, other / "wheelfix").repair(sizeable, "-w", "zlib")
    assert wheelfix.repair(sizeable)[0].read_bytes() == with_zlib.read_bytes()


def huge_wheel(folder: Path, name: str, size: int, method: int) -> Path:
    """The member `pkg/NAME` comes first, and is padded with zeros to `size`."""
    odd = OddWheel()
    start = next((m.data for m in odd.members if m.name == f"pkg/{name}"), b"")
    others = [member for member in odd.members if member.name != f"pkg/{name}"]
    write_record(others)
    digest, path = hashlib.sha256(start), folder / odd.file_name
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        with archive.open(f"pkg/{name}", "w", force_zip64=True) as member:
            member.write(start)
            for at in range(len(start), size, 1 << 24):
                zeros = bytes(min(size - at, 1 << 24))
                member.write(zeros)
                digest.update(zeros)
        odd.record.data += f"pkg/{name},{record_hash(digest.digest())},{size}\n".encode()
        for other in others:
            archive.writestr(other.name, other.data, zipfile.ZIP_DEFLATED)
    return path


@pytest.mark.large
@pytest.mark.parametrize(
    ("name", "size", "method"),
    [
        pytest.param("_ext.so", 4_400_000_000, zlib.DEFLATED, id="patched member"),
        pytest.param("_ext.so", (1 << 32) - 100, zlib.DEFLATED, id="member that grows past it"),
        pytest.param("weights", 4_400_000_000, STORED, id="archive"),
    ],
)
def test_over_4_gib(name, size, method, wheelfix, tmp_path):
    report = wheelfix("--json", huge_wheel(tmp_path, name, size, method), expect=0)
    assert report.target["status"] == "repaired"
    assert report.findings(severity="warning") == []
    output = tmp_path / report.outputs[0]
    assert_sound(output)
    assert entries(output)[f"pkg/{name}"].file_size >= size


@pytest.mark.large
def test_the_one_size_that_old_libzip_gets_wrong_is_never_written_wrongly(wheelfix, tmp_path):
    wheel = huge_wheel(tmp_path, "weights", (1 << 32) - 1, zlib.DEFLATED)
    report = wheelfix(wheel)
    if report.code == 0:
        assert_sound(tmp_path / "wheelhouse" / wheel.name)
    else:
        report.failed("pkg/weights: a member of exactly 4294967295 bytes needs libzip 1.10")
        assert left_in(tmp_path / "wheelhouse") == []
