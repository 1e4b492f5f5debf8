"""elfedit names a flaw in the headers exactly where the real loader refuses the file."""

import struct

import pytest

from fixtures.binaries import Library, Program
from fixtures.loader import run
from fixtures.matrix.toolchains import GLIBC, MUSL
from tests.elfedit.elf_judges import INSPECTOR, inspect, segments

DT_RELAENT, DT_PLTREL = 9, 20
HEADERS, HEADER_SIZE = 64, 56


def section(path, name):
    ((_, offset, size),) = inspect("section", name, path)
    return int(offset), int(size)


def loads(path):
    kinds = [kind for kind, _ in segments(path)]
    return [HEADERS + HEADER_SIZE * index for index, kind in enumerate(kinds) if kind == "LOAD"]


def put(offset, *values):
    def change(data, path):
        data[offset : offset + len(values)] = bytes(values)

    return change


def set_entry(tag, value):
    def change(data, path):
        start, size = section(path, ".dynamic")
        tags = [each for each, _ in struct.iter_unpack("qQ", data[start : start + size])]
        struct.pack_into("qQ", data, start + 16 * tags.index(tag), tag, value)

    return change


def shift_the_last_segment(data, path):
    field = loads(path)[-1] + 8
    (offset,) = struct.unpack_from("Q", data, field)
    struct.pack_into("Q", data, field, offset + 8)
    data[offset:offset] = bytes(8)


def swap_the_outer_segments(data, path):
    first, *_, last = (slice(at, at + HEADER_SIZE) for at in loads(path))
    data[first], data[last] = data[last], data[first]


def change_the_version_needs(data, path):
    data[section(path, ".gnu.version_r")[0]] = 2


def cut(data, path):
    del data[4096:]


# The change, what elfedit says of it, and what glibc says.
CHANGES = {
    "none": (put(0), None, None),
    "known-abi-version": (put(7, 3, 1), None, None),
    "ident-version": (put(6, 2), "identification has an unknown", "version ident does not match"),
    "abi-version": (put(8, 1), "ABI version", "ABI version invalid"),
    "gnu-abi-version": (put(7, 3, 4), "ABI version", "ABI version invalid"),
    "padding": (put(15, 1), "padding", "nonzero padding"),
    "file-version": (put(20, 0), "header has an unknown version", "version does not match"),
    "header-size": (put(54, 64), "wrong size", "phentsize"),
    "alignment": (shift_the_last_segment, "not aligned alike", "address/offset not"),
    "order": (swap_the_outer_segments, "out of order", ""),
    "relocation-size": (set_entry(DT_RELAENT, 16), "wrong size", "Assertion"),
    "relocation-kind": (set_entry(DT_PLTREL, 1), "unknown kind", "Assertion"),
    "version-needs": (change_the_version_needs, "version needs", "Verneed record"),
    "cut-short": (cut, "cut short", ""),
}


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize("toolchain", [GLIBC, MUSL], ids=lambda each: each.name)
def test_a_flaw_is_what_the_loader_refuses(toolchain, name, tmp_path):
    change, clause, complaint = CHANGES[name]
    compiler = toolchain.c_compiler
    leaf = Library(
        "libleaf.so", exports=["leaf"], value=7, version_script="V1 { *; };", compiler=compiler
    )
    common = {"rpath": "$ORIGIN", "compiler": compiler}
    library = Library("liba.so", needs=[leaf], imports=["leaf"], exports=["a"], **common)
    program = Program(needs=[library], imports=["a"], **common).write(tmp_path / "program")
    leaf.write(tmp_path / "libleaf.so")
    path = library.write(tmp_path / "liba.so")
    data = bytearray(path.read_bytes())
    change(data, path)
    path.write_bytes(data)

    rows = [line.split("\t") for line in run([INSPECTOR, "facts", path]).stdout.splitlines()]
    flaws = [row[1:] for row in rows if row[0] == "flaw"]
    assert [clause in text for text, _ in flaws] == ([True] if clause else [])
    done = run([program], {})
    if not flaws or (toolchain == MUSL and flaws[0][1] == "glibc"):
        assert done.succeeded() == "7"
    else:
        done.failed(complaint if toolchain == GLIBC else "")
