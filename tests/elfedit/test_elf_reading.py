"""What elfedit reads from real files must be what readelf reads."""

import re
import shutil
import struct
from pathlib import Path

import pytest

from fixtures.binaries import Library, Program
from fixtures.loader import run
from fixtures.matrix.cases import CASES
from fixtures.matrix.surgery import drop_section_headers
from fixtures.matrix.toolchains import TOOLCHAINS
from tests.elfedit.elf_judges import EDITOR, INSPECTOR, inspect

SYMBOL_ROW = re.compile(
    r"(?m)^ *\d+: \w+ +\w+ .+? (GLOBAL|WEAK|UNIQUE) .*? (\w+) (\S+)(?: \(\d+\))?$"
)


def values(rows, key):
    return [row[1] for row in rows if row[0] == key]


def symbols_by_readelf(path):
    rows = set()
    for binding, section, name in SYMBOL_ROW.findall(readelf("--dyn-syms", path)):
        role = "import" if section == "UND" else "export"
        name, _, version = name.replace("@@", "@").partition("@")
        rows.add((role, name, version, "weak" if binding == "WEAK" else "strong"))
    return rows


def symbols_by_elfedit(command, path):
    # readelf prints no version for the symbol that stands for a version.
    return {
        (role, name, "" if version == name else version, binding)
        for role, name, version, _, binding in inspect(command, path)
    }


def readelf(option, path):
    return run(["readelf", "-W", option, path]).stdout


def assert_agrees_with_readelf(path):
    facts = inspect("facts", path)
    entries = re.findall(
        r"\((NEEDED|SONAME|RPATH|RUNPATH|FILTER|AUXILIARY)\).*\[(.*)\]", readelf("-d", path)
    )
    for tag in ("NEEDED", "SONAME", "RPATH", "RUNPATH", "FILTER", "AUXILIARY"):
        assert values(facts, tag.lower()) == [text for key, text in entries if key == tag]
    assert values(facts, "interpreter") == re.findall(r"interpreter: (.*)\]", readelf("-l", path))

    versions = readelf("-V", path)
    assert values(facts, "defines") == re.findall(
        r"Flags: (?!BASE).*Cnt: \d+ +Name: (.*)", versions
    )
    needs = [
        ("needs", file, name)
        for file, block in re.findall(r"File: (\S+).*\n((?:.*Name:.*\n)*)", versions)
        for name in re.findall(r"Name: (\S+)", block)
    ]
    assert [row for row in facts if row[0] == "needs"] == needs

    symbols = symbols_by_readelf(path)
    assert symbols
    assert symbols_by_elfedit("symbols", path) == symbols
    assert symbols_by_elfedit("imports", path) == {row for row in symbols if row[0] == "import"}
    # A program imports the variables that it copies, as well as defining them.
    copied = {("import", *row[1:]) for row in symbols if row[2] in {need[2] for need in needs}}
    assert symbols <= symbols_by_elfedit("held", path) <= symbols | copied


def exports(path, name):
    return inspect("export", name, path) == [("exported", "yes")]


@pytest.mark.parametrize(
    "case", [pytest.param(case, id=case.name) for case in CASES if case.section_headers]
)
def test_the_matrix(case, workshop):
    tree = workshop.build(case)
    for path, kind in zip(tree.files, ("program", "library"), strict=True):
        assert_agrees_with_readelf(path)
        assert values(inspect("facts", path), "kind") == [kind]
    assert exports(tree.library, "subject_count")
    assert not exports(tree.library, "leaf")


@pytest.mark.parametrize(
    "toolchain", [each for each in TOOLCHAINS if each.cxx_compiler], ids=lambda each: each.name
)
@pytest.mark.parametrize("name", ["libc.so.6", "libstdc++.so.6"])
def test_large_versioned_libraries_need_no_section_headers(toolchain, name, tmp_path):
    path = Path(run([toolchain.c_compiler, f"-print-file-name={name}"]).succeeded())
    assert_agrees_with_readelf(path)
    bare = Path(shutil.copy(path, tmp_path))
    drop_section_headers(bare)
    for command in ("facts", "symbols", "held"):
        assert inspect(command, bare) == inspect(command, path)


@pytest.mark.parametrize("headers", [True, False])
def test_imports_of_a_library_that_exports_nothing(headers, tmp_path):
    library = Library(
        "libshy.so",
        imports=["wanted"],
        exports=["hidden"],
        version_script="{ local: *; };",
        source="__attribute__((constructor)) static void start(void) { hidden(); }",
    ).write(tmp_path / "libshy.so")
    if not headers:
        drop_section_headers(library)
    assert "wanted" in values(inspect("imports", library), "import")


def test_dlopen_notes_and_nodeflib(tmp_path):
    text = '[{"soname":["libplugin.so.2"],"priority":"suggested"}]'
    source = f"""
        __attribute__((used, aligned(4), section(".note.dlopen"))) static const struct {{
            unsigned name_size, text_size, type; char name[4], text[{len(text) + 1}];
        }} note = {{4, {len(text) + 1}, 0x407c0c0a, "FDO", "{text.replace('"', chr(92) + '"')}"}};
    """
    library = Library("liba.so", source=source, flags=["-Wl,-z,nodefaultlib"])
    facts = inspect("facts", library.write(tmp_path / "liba.so"))
    assert values(facts, "dlopen") == [text]
    assert values(facts, "flag") == ["nodeflib"]


@pytest.mark.parametrize(
    ("flags", "key", "wanted"),
    [
        ("-z,nodlopen", "flag", ["noopen"]),
        ("-z,now", "flag", ["now"]),
        ("-z,now,--disable-new-dtags", "flag", ["now"]),
        ("-z,global", "flag", []),  # no loader reads DF_1_GLOBAL
        ("-z,pack-relative-relocs", "table", ["RELR"]),
        ("--default-symver", "table", ["VERSYM"]),
        ("-F,libreal.so", "filter", ["libreal.so"]),
        ("-f,libb.so,-f,libc.so", "auxiliary", ["libb.so", "libc.so"]),
        ("-z,ibt,-z,x86-64-v2,-z,x86-64-v3", "isa", ["3"]),
    ],
)
def test_what_a_linker_option_asks_for_is_read(flags, key, wanted, tmp_path):
    plain = Library("liba.so", exports=["f"]).write(tmp_path / "plain.so")
    path = Library("liba.so", exports=["f"], flags=[f"-Wl,{flags}"]).write(tmp_path / "liba.so")
    assert sorted(values(inspect("facts", path), key)) == wanted
    assert values(inspect("facts", plain), key) in ([], ["0"])


def test_the_tls_block_is_measured(tmp_path):
    source = "static __thread _Alignas(64) char block[640]; char *f(void) { return block; }"
    library = Library("liba.so", source=source, flags=["-ftls-model=initial-exec"])
    facts = inspect("facts", library.write(tmp_path / "liba.so"))
    assert ("tls", "640", "64") in facts
    assert values(facts, "flag") == ["static-tls"]


def test_a_section_is_found_by_name(tmp_path):
    path = Library("liba.so", strings=["a needle"]).write(tmp_path / "liba.so")
    ((_, offset, size),) = inspect("section", ".rodata", path)
    assert path.read_bytes()[int(offset) :][: int(size)] == b"a needle\0"
    assert inspect("section", ".rodat", path) == inspect("section", ".bss", path) == []


def debug_file(command):
    def make(path):
        library = Library("liba.so", exports=["f"], flags=["-g"]).write(path.with_name("liba.so"))
        run([word.format(library=library, debug=path) for word in command]).succeeded()

    return make


def cubin(path):
    data = bytearray(Library("liba.so").compile())
    struct.pack_into("<HH", data, 16, 2, 190)
    path.write_bytes(data)


LOOKALIKES = {
    "objcopy-debug": debug_file(["objcopy", "--only-keep-debug", "{library}", "{debug}"]),
    "llvm-debug": debug_file(["llvm-objcopy", "--only-keep-debug", "{library}", "{debug}"]),
    "eu-debug": debug_file(["eu-strip", "-f", "{debug}", "{library}"]),
    "relocatable": Program(flags=["-c"]).write,
    "static": Program(flags=["-static"]).write,
    "static-pie": Program(flags=["-static-pie"]).write,
    "cubin": cubin,
}


@pytest.mark.parametrize("shape", LOOKALIKES)
def test_a_lookalike_is_no_error_and_cannot_be_edited(shape, tmp_path):
    path = tmp_path / "file"
    LOOKALIKES[shape](path)
    assert values(inspect("facts", path), "kind") == ["other"]
    assert inspect("symbols", path) == []
    run([EDITOR, "edit", path, tmp_path / "out", "rpath=/x"]).failed("neither a shared library")


def test_a_truncated_library_is_an_error(tmp_path):
    path = tmp_path / "liba.so"
    path.write_bytes(Library("liba.so").compile()[:5000])
    run([INSPECTOR, "facts", path]).failed("cut short")


def test_the_loader_itself_gets_no_path(tmp_path):
    run([EDITOR, "edit", shutil.which("ld.so"), tmp_path / "out", "rpath=/x"]).failed("loader")
