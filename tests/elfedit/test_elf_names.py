"""Renaming and removing a needed library, with the versions that are asked of it."""

from dataclasses import replace

import pytest

from fixtures.binaries import Library, Program
from fixtures.loader import run
from fixtures.matrix.surgery import drop_section_headers
from tests.elfedit.elf_judges import EDITOR, complaints, edit, library_names, version_files

PARTS = [
    Library(f"lib{name}.so", exports=[name], value=value, version_script=f"V_{name} {{ *; }};")
    for name, value in (("a", 1), ("b", 10), ("c", 100))
]
USER = Library("libuser.so", needs=PARTS, imports=["a", "b", "c"], exports=["use"], rpath="$ORIGIN")
# It brings in the library that has every function, without versions.
STAND_IN = Library("libstand_in.so", exports=["a", "b", "c"], value=1000)
PROGRAM = Program(needs=[Library("libuser.so", exports=["use"])], imports=["use"], rpath="$ORIGIN")


def write_parts(folder, parts):
    for part in parts:
        part.write(folder / part.soname)


@pytest.mark.parametrize("headers", [True, False])
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_versions_are_asked_of_the_new_name(linker, headers, tmp_path):
    user = replace(USER, flags=[f"-fuse-ld={linker}"]).write(tmp_path / "libuser.so")
    program = PROGRAM.write(tmp_path / "program")
    write_parts(tmp_path, [replace(PARTS[0], soname="liba-1234.so"), *PARTS[1:]])
    if not headers:
        drop_section_headers(user)
    run([program], {}).failed("liba.so")
    edit(user, "rename=liba.so=liba-1234.so", "rename=libb.so=libc.so", "rename=libc.so=libb.so")
    run([program], {}).failed("version `V_b' not found")
    edit(user, "rename=libb.so=libc.so", "rename=libc.so=libb.so")
    assert run([program], {}).succeeded() == "111"


@pytest.mark.parametrize(
    ("letters", "defines"),
    [*((letters, None) for letters in ("a", "b", "c", "ab", "bc", "abc")), ("abc", "OWN { *; };")],
)
def test_a_removed_library_takes_its_versions_along(letters, defines, tmp_path):
    removed = [part for part in PARTS if part.exports[0] in letters]
    kept = [part for part in PARTS if part not in removed]
    user = replace(USER, needs=[*PARTS, STAND_IN], version_script=defines)
    path = user.write(tmp_path / "libuser.so")
    known = complaints(path)
    program = PROGRAM.write(tmp_path / "program")
    write_parts(tmp_path, [*kept, STAND_IN])
    run([program], {}).failed(removed[0].soname)

    assert edit(path, *(f"remove={part.soname}" for part in removed))["appended"] == 0
    total = str(sum(part.value for part in kept) + STAND_IN.value * len(removed))
    assert run([program], {}).succeeded() == total
    assert version_files(path) == {part.soname for part in kept}
    assert not complaints(path) - known
    for tool in ("strip", "llvm-strip", "eu-strip"):
        run([tool, path]).succeeded()
        assert run([program], {}).succeeded() == total
    if not kept:
        (tmp_path / "main.c").write_text("int use(void); int main(void) { return use(); }")
        for linker in ("bfd", "gold", "lld", "mold"):
            command = ["gcc", f"-fuse-ld={linker}", "main.c", path, "-Wl,-rpath-link,."]
            run(command, cwd=tmp_path).succeeded()


@pytest.mark.parametrize(("option", "tag"), [("-F", "FILTER"), ("-f", "AUXILIARY")])
def test_a_filter_follows_its_library(option, tag, tmp_path):
    user = Library(
        "libuser.so", exports=["use"], rpath="$ORIGIN", flags=[f"-Wl,{option},libold.so"]
    )
    path = user.write(tmp_path / "libuser.so")
    Library("libnew.so", exports=["use"], value=5).write(tmp_path / "libnew.so")
    program = PROGRAM.write(tmp_path / "program")
    assert run([program], {}).stdout.strip() != "5"
    edit(path, "rename=libold.so=libnew.so")
    assert (tag, "libnew.so") in library_names(path)
    assert run([program], {}).succeeded() == "5"


@pytest.mark.parametrize("linker", ["bfd", "lld"])
@pytest.mark.parametrize("old", [None, "libold.so"])
def test_the_loader_knows_a_library_by_its_new_soname(old, linker, tmp_path):
    path = Library(old, exports=["use"], value=5, flags=[f"-fuse-ld={linker}"]).write(
        tmp_path / "x"
    )
    program = PROGRAM.write(tmp_path / "program")
    run([program], {"LD_PRELOAD": path}).failed("libuser.so")
    edit(path, "soname=libuser.so")
    assert run([program], {"LD_PRELOAD": path}).succeeded() == "5"


def test_a_name_cannot_be_empty(tmp_path):
    path = USER.write(tmp_path / "libuser.so")
    for word in ("soname=", "rename=liba.so="):
        run([EDITOR, "edit", path, path, word]).failed("cannot be empty")


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_library_is_added_after_the_others(linker, tmp_path):
    user = replace(USER, needs=PARTS[:2], flags=[f"-fuse-ld={linker}"])
    path = user.write(tmp_path / "libuser.so")
    write_parts(tmp_path, [*PARTS[:2], STAND_IN])
    program = PROGRAM.write(tmp_path / "program")
    run([program], {}).failed("undefined symbol: c")
    edit(path, "need=libstand_in.so")
    assert run([program], {}).succeeded() == "1011"


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_replaced_name_that_is_a_path_is_erased(linker, tmp_path):
    """The linker may keep the symbol `a` as the last letter of the path."""
    far = replace(PARTS[0], soname="/home/builder/liba")
    flags = [f"-fuse-ld={linker}", "-s"]
    user = replace(USER, soname="/home/builder/libuser.so", needs=[far, *PARTS[1:]], flags=flags)
    path = user.write(tmp_path / "libuser.so")
    write_parts(tmp_path, PARTS)
    edit(path, "rename=/home/builder/liba=liba.so", "soname=libuser.so")
    assert b"builder" not in path.read_bytes()
    assert run([PROGRAM.write(tmp_path / "program")], {}).succeeded() == "111"
