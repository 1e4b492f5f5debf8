"""Clearing a request for an executable stack, judged by what glibc does to the stack."""

import pytest

from fixtures.loader import run
from fixtures.matrix import surgery
from fixtures.matrix.cases import BLOCKED, MANY_STRINGS, NO_SPARE_NOTES
from fixtures.matrix.toolchains import AARCH64, GLIBC, I386, LINKERS, S390X
from tests.elfedit.elf_judges import complaints, edit, search_paths, segments

# lld can leave the header out. With the other linkers it is disguised afterwards.
UNSTATED = {
    "lld": ("lld", "-Wl,-z,nognustack"),
    "lld-without-notes": ("lld", "-Wl,-z,nognustack,--build-id=none"),
    "bfd": ("bfd",),
    "gold": ("gold",),
    "mold": ("mold",),
    "headerless": ("lld", "-Wl,-z,nognustack", *MANY_STRINGS),
    "cornered": ("bfd", *BLOCKED, *NO_SPARE_NOTES),
}


def make_library(workshop, folder, linker, *flags, toolchain=GLIBC):
    source = workshop.compile(toolchain, "stack.c")
    return workshop.link(toolchain, linker, folder / "libstack.so", "-shared", source, *flags)


def open_library(workshop, library, toolchain=GLIBC):
    source = workshop.compile(toolchain, "open_and_call.c")
    opener = workshop.link(toolchain, "bfd", library.with_name("opener"), source)
    return toolchain.run(opener, "stack_is_executable", library, small_pages=True)


def assert_asks_for_execution(workshop, library):
    done = open_library(workshop, library)
    assert done.stdout == "1\n" or "cannot enable executable stack" in done.stderr, done


def stack_flags(path):
    return [flags for kind, flags in segments(path) if kind == "GNU_STACK"]


@pytest.mark.parametrize("linker", LINKERS)
def test_a_request_is_cleared_in_place(workshop, tmp_path, linker):
    library = make_library(workshop, tmp_path, linker, "-Wl,-z,execstack")
    before = library.read_bytes()
    assert_asks_for_execution(workshop, library)
    edit(library, "clear-execstack")
    assert open_library(workshop, library).succeeded() == "0"
    assert sum(a != b for a, b in zip(before, library.read_bytes(), strict=True)) == 1


def test_a_path_edit_leaves_the_request_alone(workshop, tmp_path):
    library = make_library(workshop, tmp_path, "bfd", "-Wl,-z,execstack")
    edit(library, "runpath=$ORIGIN")
    assert stack_flags(library) == ["RWE"]


@pytest.mark.parametrize("path", [(), ("runpath=$ORIGIN/with/a/path",)], ids=["alone", "path"])
@pytest.mark.parametrize("shape", UNSTATED)
def test_a_missing_header_is_added(workshop, tmp_path, shape, path):
    library = make_library(workshop, tmp_path, *UNSTATED[shape])
    if stack_flags(library):
        surgery.disguise_stack_header(library)
    if shape == "headerless":
        surgery.drop_section_headers(library)
    assert stack_flags(library) == []
    assert_asks_for_execution(workshop, library)
    known = complaints(library)

    cost = edit(library, "clear-execstack", *path)
    assert cost["fragile"] == (shape == "cornered")
    assert stack_flags(library) == ["RW"]
    assert len(search_paths(library)) == len(path)
    assert open_library(workshop, library).succeeded() == "0"
    assert not complaints(library) - known
    if not cost["fragile"]:
        run(["llvm-strip" if shape == "headerless" else "strip", library]).succeeded()
        assert open_library(workshop, library).succeeded() == "0"


@pytest.mark.parametrize("toolchain", [I386, AARCH64, S390X], ids=lambda each: each.name)
def test_other_machines_gain_the_header_too(workshop, tmp_path, toolchain):
    library = make_library(workshop, tmp_path, "bfd", toolchain=toolchain)
    surgery.disguise_stack_header(library)
    assert stack_flags(library) == []
    edit(library, "clear-execstack")
    assert stack_flags(library) == ["RW"]
    assert open_library(workshop, library, toolchain).succeeded() == "0"
