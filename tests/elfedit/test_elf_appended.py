"""Appended data is found after an edit as it was before, or the edit is refused."""

import io
import struct
import zipfile

import pytest

from fixtures.binaries import Library, Program
from fixtures.loader import run
from fixtures.matrix.surgery import drop_section_headers
from tests.elfedit.elf_judges import EDITOR, edit

LEAF = Library("libleaf.so", exports=["leaf"], value=7)
COMMON = {"needs": [LEAF], "imports": ["leaf"], "runpath": "/old"}
LIBRARY = Library("liba.so", exports=["a"], **COMMON)
LONGER = "runpath=$ORIGIN:/a/path/that/needs/room"
PAYLOADS = {
    "one-byte": b"!",
    "one-value": b"Z" * 5000,
    "ends-in-zeros": b"tar" + bytes(10240),
    "starts-with-zeros": bytes(70000) + b"TRAILER!",
}


def end_of_section_headers(data):
    start, size, count = struct.unpack_from("40xQ10xHH", data)
    return start + size * count


def zip_archive(prefix=b""):
    """`prefix` and then an archive, whose offsets count from the start of both."""
    file = io.BytesIO(prefix)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("first", "one")
        archive.writestr("second", "two")
    return file.getvalue()


@pytest.mark.parametrize("payload", PAYLOADS.values(), ids=PAYLOADS)
@pytest.mark.parametrize("shape", ["library", "program", "headerless", "edited"])
def test_every_way_of_finding_it_still_works(shape, payload, tmp_path):
    path = (Program(**COMMON) if shape == "program" else LIBRARY).write(tmp_path / "liba.so")
    program = path
    if shape != "program":
        program = Program(needs=["liba.so"], imports=["a"], rpath="$ORIGIN").write(tmp_path / "p")
    LEAF.write(tmp_path / "libleaf.so")
    if shape == "headerless":
        drop_section_headers(path)
    if shape == "edited":
        edit(path, "runpath=/another/folder")
    start = path.stat().st_size
    path.write_bytes(path.read_bytes() + payload)
    run([program], {}).failed("libleaf.so")

    for path_edit in (LONGER, LONGER + ":/more"):
        assert edit(path, path_edit)["appended"] > len(payload)
        data = path.read_bytes()
        assert data.endswith(payload)
        assert data[start:].startswith(payload)
        if shape in ("library", "program"):
            assert data[end_of_section_headers(data) :] == payload
            assert (len(data) - len(payload)) % 4096 == start % 4096
        assert run([program], {}).succeeded() == "7"


def test_an_archive_is_still_read(tmp_path):
    path = tmp_path / "liba.so"
    path.write_bytes(LIBRARY.compile() + zip_archive())
    edit(path, LONGER)
    with zipfile.ZipFile(path) as archive:
        assert archive.read("second") == b"two"


def test_zeros_are_only_padding(tmp_path):
    path = tmp_path / "liba.so"
    path.write_bytes(LIBRARY.compile() + bytes(100000))
    assert edit(path, LONGER)["appended"] < 4096


REFUSED = {
    "zip": (zip_archive, "record their position"),
    "start": (lambda elf: elf + b"data" + struct.pack(">Q", len(elf)), "record their position"),
    "padded-start": (
        lambda elf: elf + bytes(9) + b"data" + struct.pack("<Q", len(elf) + 9),
        "record their position",
    ),
    "size": (lambda elf: elf + b"data" + struct.pack("<Q", len(elf) + 12), "record their position"),
    "huge": (lambda elf: elf + b"data" + bytes(64 << 20), "at most 64 MiB"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_whose_data_cannot_follow_may_change_but_not_grow(name, tmp_path):
    append, cause = REFUSED[name]
    path = tmp_path / "liba.so"
    path.write_bytes(append(LIBRARY.compile()))
    run([EDITOR, "edit", path, path, LONGER]).failed("bytes of appended data", cause)
    assert edit(path, "runpath=/new")["appended"] == 0


def test_a_signed_file_is_not_changed(tmp_path):
    path = tmp_path / "liba.so"
    path.write_bytes(LIBRARY.compile() + b"PKCS#7" * 9 + b"~Module signature appended~\n")
    for path_edit in (LONGER, "runpath=/new"):
        run([EDITOR, "edit", path, path, path_edit]).failed("signature")
    assert edit(path, "runpath=/old")["overwritten"] == 0
