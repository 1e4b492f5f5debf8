"""A forwarder must behave as a symbolic link would, under every loader."""

import pytest

from fixtures.loader import run
from fixtures.matrix.cases import SOURCES
from fixtures.matrix.toolchains import GLIBC, LINKERS, MUSL, TOOLCHAINS
from tests.elfedit.elf_judges import complaints, edit, forward, search_paths, segments

each_toolchain = pytest.mark.parametrize("toolchain", TOOLCHAINS, ids=lambda each: each.name)
each_style = pytest.mark.parametrize("versioned", [False, True], ids=["plain", "versioned"])

WANTED = "libwanted.so.1"
TO_REAL = "$ORIGIN/../real"


@pytest.fixture
def link(workshop, tmp_path, toolchain):
    def link_one(name, source, *flags, linker="bfd"):
        objects = workshop.compile(toolchain, source)
        return workshop.link(toolchain, linker, tmp_path / name, objects, *flags)

    return link_one


@pytest.fixture
def real(link, versioned):
    """Its SONAME is the wanted name, and its file name is not, as with NVRTC's builtins."""
    flags = [f"-Wl,--version-script={SOURCES / 'real.map'}"] if versioned else []
    return link("real/libreal-0123abcd.so", "real.c", "-shared", f"-Wl,-soname,{WANTED}", *flags)


@pytest.fixture
def consumer(link, real):
    return link("libconsumer.so", "consumer.c", "-shared", real, "-Wl,-rpath,$ORIGIN/alias")


@each_toolchain
@each_style
def test_dlsym_finds_the_real_library_and_it_is_loaded_once(link, real, toolchain, tmp_path):
    opener = link("opener", "open_and_call.c")
    alias = tmp_path / "alias" / WANTED
    toolchain.run(opener, "next_number", alias, small_pages=True).failed("No such file")
    forward(real, alias, TO_REAL)
    assert toolchain.run(opener, "next_number", alias, real, alias).succeeded() == "1\n2\n3"
    assert alias.stat().st_size < 1536


@each_toolchain
@each_style
def test_a_consumer_binds_through_it(link, real, consumer, toolchain, tmp_path):
    opener = link("opener", "open_and_call.c")
    program = link("program", "call_consumer.c", consumer, "-Wl,--allow-shlib-undefined")
    toolchain.run(opener, "consume", consumer, small_pages=True).failed(WANTED)
    toolchain.run(program, small_pages=True).failed(WANTED)
    forward(real, tmp_path / "alias" / WANTED, TO_REAL)
    # Nothing on standard error: glibc warns of a provider without version information.
    assert toolchain.run(opener, "consume", consumer).text == "21\n"
    assert toolchain.run(program).text == "21\n"


@pytest.mark.parametrize("toolchain", [GLIBC, MUSL], ids=lambda each: each.name)
@pytest.mark.parametrize("versioned", [False])
def test_without_a_path_it_finds_what_the_system_would(link, real, toolchain, tmp_path):
    opener = link("opener", "open_and_call.c")
    alias = forward(real, tmp_path / "alias" / WANTED)
    assert search_paths(alias) == []
    toolchain.run(opener, "newer", alias).failed(real.name)
    assert toolchain.run(opener, "newer", alias, library_path=real.parent).succeeded() == "20"


@pytest.mark.parametrize("toolchain", [GLIBC], ids=["glibc"])
@each_style
def test_every_linker_accepts_its_consumers(link, real, consumer, toolchain, tmp_path):
    # A library of another SONAME, or the linkers would take the alias for the real one.
    run(["patchelf", "--set-soname", real.name, real]).succeeded()
    forward(real, tmp_path / "alias" / WANTED, TO_REAL)
    for linker in LINKERS:
        program = link(linker, "call_consumer.c", consumer, linker=linker)
        assert toolchain.run(program).text == "21\n"


@each_toolchain
@each_style
def test_it_is_a_well_formed_library(real, tmp_path):
    alias = forward(real, tmp_path / "alias" / WANTED, TO_REAL)
    assert not complaints(alias)
    assert search_paths(alias) == [("RPATH", TO_REAL)]
    assert segments(alias) == [("LOAD", "RW"), ("DYNAMIC", "RW"), ("GNU_STACK", "RW")]


@pytest.mark.parametrize("toolchain", [GLIBC], ids=["glibc"])
@each_style
@pytest.mark.parametrize("tool", ["strip", "llvm-strip", "edit"])
def test_it_survives_later_changes(link, real, consumer, toolchain, tool, tmp_path):
    alias = forward(real, tmp_path / "alias" / WANTED, TO_REAL)
    if tool == "edit":
        edit(alias, f"rpath=/some/other/folder:{TO_REAL}")
    else:
        run([tool, alias]).succeeded()
    assert toolchain.run(link("opener", "open_and_call.c"), "consume", consumer).text == "21\n"
