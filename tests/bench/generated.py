"""Wheels that grow in one way only, to show how time and memory follow."""

import copy
import csv
import io
import random
import struct
import zipfile
from pathlib import Path

from fixtures.binaries import Library
from fixtures.loader import run
from fixtures.wheels import PY3_TAG, make_wheel

NEEDS_A_PATH = Library("libpart.so", needs=["libcublas.so.11"])
OPTIONS = {"tag": PY3_TAG, "requires": ["nvidia-cublas-cu11"], "level": 1}


def with_members(folder: Path, count: int) -> Path:
    """Small members, of which one in a hundred is a library that needs a repair."""
    text = random.Random(0).randbytes(2000).hex()
    members = {}
    for index in range(count):
        stem = f"many/part{index // 100}"
        if index % 100 == 0:
            members[f"{stem}/libpart.so"] = NEEDS_A_PATH
        else:
            members[f"{stem}/file{index}.py"] = f"# {index} {text}\n"
    return make_wheel(folder, "many", members, version=str(count), **OPTIONS)


def with_one_member(folder: Path, megabytes: int) -> Path:
    """One library that needs a repair, padded with data that deflates about as code does."""
    randomness = random.Random(0)
    words = [randomness.randbytes(8) for _ in range(4096)]
    megabyte = b"".join(randomness.choices(words, k=125_000))
    library = NEEDS_A_PATH.write(folder / "libpart.so")
    bulk = folder / "bulk"
    bulk.write_bytes(megabyte * megabytes)
    run(["objcopy", "--add-section", f".bulk={bulk}", library]).succeeded()
    bulk.unlink()
    return make_wheel(folder, "one", {"one/libpart.so": library}, version=str(megabytes), **OPTIONS)


def with_copies(folder: Path, wheel: Path, times: int) -> Path:
    """`wheel` with its packages repeated under other names, copied without recompressing."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / wheel.name
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(path, "w") as output:
        (record,) = [name for name in source.namelist() if name.endswith(".dist-info/RECORD")]
        listed = {row[0]: row[1:] for row in csv.reader(io.StringIO(source.read(record).decode()))}
        rows = io.StringIO()
        for index in range(times):
            for member in source.infolist():
                top = member.filename.split("/")[0]
                once = top.endswith((".dist-info", ".data"))
                if member.is_dir() or member.filename == record or (index and once):
                    continue
                name = f"copy{index}_{member.filename}" if index else member.filename
                _copy_compressed(source, member, output, name)
                csv.writer(rows).writerow([name, *listed[member.filename]])
        output.writestr(record, f"{rows.getvalue()}{record},,\r\n", zipfile.ZIP_DEFLATED)
    return path


def _copy_compressed(source, member, output, name):
    """zipfile has no call for this, so the entry is written here and then listed."""
    source.fp.seek(member.header_offset + 26)
    source.fp.seek(sum(struct.unpack("<HH", source.fp.read(4))), io.SEEK_CUR)
    entry = copy.copy(member)
    entry.filename, entry.extra, entry.flag_bits = name, b"", 0
    entry.header_offset = output.fp.tell()
    output.fp.write(entry.FileHeader())
    output.fp.write(source.fp.read(member.compress_size))
    output.filelist.append(entry)
    output.start_dir = output.fp.tell()
