"""Every shape of the matrix is edited, then put before the loader, the linkers and binutils."""

import pytest

from fixtures.binaries import Library
from fixtures.loader import run
from fixtures.matrix.cases import CASES, OLD_PATH, Tree
from fixtures.matrix.toolchains import GLIBC, LINKERS
from tests.elfedit.elf_judges import complaints, edit, library_names, search_paths, segments

FOLDERS = ("$ORIGIN/lib", "$ORIGIN/../deps")
LONG = ":$ORIGIN/some/folder/that/makes/the/path/longer/than/it/was"
TOOLS = ("strip", "llvm-strip", "eu-strip", "objcopy", "patchelf")


def accepts(case, tool):
    """Only llvm-strip takes a file without section headers; a fragile one may not be stripped."""
    if case.fragile:
        return tool == "patchelf" and case.section_headers
    return tool == "llvm-strip" or case.section_headers


def each_case(wanted=lambda case: True):
    cases = [pytest.param(case, id=case.name) for case in CASES if wanted(case)]
    return pytest.mark.parametrize("case", cases)


def each_case_with(*tools):
    pairs = [(case, tool) for case in CASES for tool in tools if accepts(case, tool)]
    return pytest.mark.parametrize(
        ("case", "tool"), pairs, ids=[f"{case.name}-{tool}" for case, tool in pairs]
    )


def tag_for(case):
    return "rpath" if case.tags == "rpath" else "runpath"


def edit_both(tree, suffix, tag=None):
    tag = tag or tag_for(tree.case)
    pairs = zip(tree.files, FOLDERS, strict=True)
    return [edit(path, f"{tag}={folder}{suffix}") for path, folder in pairs]


def start(tree, program=None):
    return tree.case.toolchain.run(program or tree.program)


def assert_misses(tree, name):
    tree.case.toolchain.run(tree.program, small_pages=True).failed(name)


def assert_works(tree):
    done = start(tree)
    assert (done.code, done.text.strip()) == (0, tree.case.output)


def tool_command(tool, case):
    if tool == "patchelf":
        return ["patchelf", "--add-rpath", "/added/later/by/another/tool"]
    return [case.toolchain.prefix + tool if tool in ("strip", "objcopy") else tool]


@pytest.fixture
def original(case, workshop):
    """The case as it was built. Tests change only copies."""
    return workshop.build(case)


@pytest.fixture
def edited(original):
    """The case after one edit of each file. Tests change only copies."""
    folder = original.folder.with_name(f"{original.folder.name}-edited")
    if not folder.exists():
        edit_both(original.copy(folder), LONG)
    return Tree(original.case, folder)


@each_case()
def test_each_edit_cures_its_failure(original, tmp_path):
    tree = original.copy(tmp_path / "tree")
    tag = tag_for(tree.case)
    missing = ("libsubject.so", "libleaf.so")
    for path, folder, name in zip(tree.files, FOLDERS, missing, strict=True):
        assert_misses(tree, name)
        cost = edit(path, f"{tag}={folder}{LONG}")
        assert search_paths(path) == [(tag.upper(), folder + LONG)]
        assert cost["fragile"] == tree.case.fragile
        assert cost["overwritten"] < 4096
        # A segment that moves keeps its place within a page.
        padding = tree.case.toolchain.page_size if tree.case.label == "code-first" else 0
        assert cost["appended"] < (32768 if cost["fragile"] else 4096 + padding)
        assert OLD_PATH.encode() not in path.read_bytes()
    assert_works(tree)


@each_case()
def test_no_new_complaint(original, edited):
    for before, after in zip(original.files, edited.files, strict=True):
        assert not complaints(after) - complaints(before)


@each_case()
def test_a_shorter_path_stays_in_place_and_erases_the_old_one(original, tmp_path):
    tree = original.copy(tmp_path / "tree")
    costs = edit_both(tree, "")
    assert_works(tree)
    if tree.case.tags != "neither":
        assert [cost["appended"] for cost in costs] == [0, 0]
    for path in tree.files:
        assert b"/leaked" not in path.read_bytes()
        assert b"/build/folder" not in path.read_bytes()


@each_case()
def test_the_tag_can_change_and_go(edited, tmp_path):
    tree = edited.copy(tmp_path / "tree")
    other = "runpath" if tag_for(tree.case) == "rpath" else "rpath"
    assert [cost["appended"] for cost in edit_both(tree, LONG, other)] == [0, 0]
    assert search_paths(tree.library) == [(other.upper(), FOLDERS[1] + LONG)]
    assert_works(tree)
    edit(tree.library, "no-path")
    assert search_paths(tree.library) == []
    assert_misses(tree, "libleaf.so")


@each_case()
def test_the_same_edit_again_changes_nothing(edited, tmp_path):
    for cost in edit_both(edited.copy(tmp_path / "tree"), LONG):
        assert cost["overwritten"] == cost["appended"] == 0


@each_case()
def test_ten_edits_add_only_their_strings(edited, tmp_path):
    tree = edited.copy(tmp_path / "tree")
    step = ":/more"
    for count in range(1, 11):
        edit_both(tree, LONG + step * count)
    for before, after in zip(edited.files, tree.files, strict=True):
        assert after.stat().st_size - before.stat().st_size <= 10 * len(step)
        assert segments(after) == segments(before)
    assert_works(tree)


@each_case()
def test_libraries_can_be_renamed_and_removed(original, tmp_path):
    tree = original.copy(tmp_path / "tree")
    library = tree.library.rename(tree.library.with_name("libsubject-1.so"))
    (tree.folder / "deps/libleaf.so").rename(tree.folder / "deps/libleaf-2.so")
    known = complaints(library)
    # The program still loads libstdc++, so the library's symbols bind without their versions.
    changes = {"libsubject.so": "libsubject-1.so", "libleaf.so": "libleaf-2.so"}
    wanted = [(tag, changes.get(name, name)) for tag, name in library_names(library)]
    words = [f"rename={old}={new}" for old, new in changes.items()]
    edit(tree.program, f"runpath={FOLDERS[0]}", *words)
    assert_misses(tree, "libleaf.so")
    edit(
        library, f"runpath={FOLDERS[1]}", "soname=libsubject-1.so", "remove=libstdc++.so.6", *words
    )
    assert_works(tree)
    assert library_names(library) == [row for row in wanted if row[1] != "libstdc++.so.6"]
    assert not complaints(library) - known
    if accepts(tree.case, "strip"):
        run([*tool_command("strip", tree.case), library]).succeeded()
        assert_works(tree)


def apply_tool(command, tree):
    return all(run([*command, path]).code == 0 for path in tree.files)


def tool_breaks_unedited(command, original, folder):
    """patchelf 0.14 crashes on some of mold's programs, and llvm-strip ruins some of patchelf's."""
    tree = original.copy(folder)
    if not apply_tool(command, tree):
        return True
    return (
        tree.case.toolchain.run(tree.program, library_path=f"{folder}/lib:{folder}/deps").code != 0
    )


def assert_survives(command, tree, original, tmp_path):
    if apply_tool(command, tree) and start(tree).text.strip() == tree.case.output:
        return
    assert tool_breaks_unedited(command, original, tmp_path / "control"), start(tree)
    pytest.skip(f"{command[0]} breaks this file even unedited")


@each_case_with(*TOOLS)
def test_a_later_tool_leaves_it_working(original, edited, tool, tmp_path):
    tree = edited.copy(tmp_path / "tree")
    assert_survives(tool_command(tool, edited.case), tree, original, tmp_path)


@each_case_with("strip", "llvm-strip")
def test_edits_and_strips_can_alternate(original, edited, tool, tmp_path):
    tree = edited.copy(tmp_path / "tree")
    for count in (2, 3):
        assert_survives(tool_command(tool, edited.case), tree, original, tmp_path)
        edit_both(tree, LONG * count)
    assert_works(tree)
    assert_survives(tool_command(tool, edited.case), tree, original, tmp_path)


@each_case(lambda case: case.section_headers)
def test_programs_link_against_it(edited, workshop, tmp_path):
    case = edited.case
    for linker in LINKERS if case.toolchain == GLIBC else [case.linker]:
        inputs = [*workshop.program_objects(case), edited.library]
        path = f"-Wl,-rpath,{edited.library.parent},-rpath-link,{edited.folder}/deps"
        program = workshop.link(case.toolchain, linker, tmp_path / linker, *inputs, path)
        assert start(edited, program).succeeded() == case.output


def test_a_relocation_in_a_large_symbol_draws_no_complaint(tmp_path):
    source = "struct { char bytes[300000]; void *self; } table = {.self = &table};"
    library = Library("liblarge.so", source=source).write(tmp_path / "liblarge.so")
    edit(library, f"runpath={LONG}")
    assert not complaints(library)
