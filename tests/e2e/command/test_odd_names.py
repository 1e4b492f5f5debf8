"""Names from the input stay text, whatever bytes they hold."""

import os
import re

import pytest

from fixtures.binaries import Module
from fixtures.record import installed_record_problems
from fixtures.tree import write_tree
from tests.e2e.stage import IMPORT, LEAF, NOT_FOUND, ext, only, run_in, under, unfixed
from tests.e2e.terminal import on_terminal

ODD_NAMES = {
    "escape": "a\x1b[2Jb",
    "newline": "a\nerror, b",
    "return-and-bell": "a\r\x07\x7fb",
    "c1-control": "a\x9b2Jb",
    "right-to-left": "a\u202eb",
    "not-utf-8": os.fsdecode(b"a\xff\xc3b"),
    "overlong-and-surrogate": os.fsdecode(b"a\xc0\x9b\xed\xa0\x80b"),
    "format": 'a%s%n\\"b',
}
UNPRINTABLE = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202e\ud800-\udfff]")


def assert_printable(text: str, name: str) -> None:
    assert not UNPRINTABLE.search(text), ascii(text)
    assert (name in text) == name.isprintable(), ascii(text)


def needing(name: str) -> bytes:
    """A module that needs `name` and has it in its search path, whatever a linker would accept."""
    blank = "x" * len(os.fsencode(name))
    module = Module("_ext", needs=[f"lib{blank}.so", LEAF], runpath=f"/{blank}").compile()
    for form in ("lib{}.so", "/{}\0"):
        module = module.replace(form.format(blank).encode(), os.fsencode(form.format(name)))
    return module


@pytest.mark.parametrize("name", ODD_NAMES.values(), ids=ODD_NAMES)
def test_odd_names_of_libraries_files_and_targets(stage, wheelfix, tmp_path, name):
    files = {f"{name}/_ext.so": needing(name), **under(f"{name}/lib", LEAF)}
    site = write_tree(tmp_path / f"site {name}", {**files, "a-1.dist-info/METADATA": "Name: a\n"})
    report = stage.check("--tree", site, expect=1)
    assert not re.search("[\ud800-\udfff]", report.stdout), "JSON must be UTF-8"
    finding = only(report, code="missing-library")
    readable = re.sub("[\ud800-\udfff]", "\ufffd", name)
    assert (finding["library"], finding["files"]) == (f"lib{readable}.so", [f"{readable}/_ext.so"])

    for words in (["check"], ["check", "-v", "--tree"], ["-n", "-v"], [], ["undo"]):
        assert_printable(wheelfix(*words, site).text, name)
    for words in ([name], [f"--{name}"], ["--color", name], ["--python", name]):
        assert_printable(wheelfix(*words, expect=2).text, name)


@pytest.mark.parametrize("name", ODD_NAMES.values(), ids=ODD_NAMES)
def test_an_odd_name_of_a_wheel_in_the_bar_and_in_a_failure(wheelfix, curable, damaged, name):
    renamed = [wheel.rename(wheel.with_name(f"{name}.whl")) for wheel in (curable, damaged)]
    text, _ = on_terminal(wheelfix, *renamed, NO_COLOR="1")
    assert_printable(re.sub(r"\r\[[#-]+\]|\r?\x1b\[K", "", text), name)
    assert wheelfix("--json", *renamed, expect=2).json["targets"][0]["status"] == "repaired"


def test_an_odd_short_option(wheelfix):
    for word in ("-\x1b", "-é"):
        assert not UNPRINTABLE.search(wheelfix(word, expect=2).text)


@pytest.mark.parametrize("folder", ['a,b "c"', "née 数", "a\tb\x1b"])
def test_an_odd_folder_enters_the_search_path_and_record(stage, folder):
    wheel = stage.app(ext(LEAF), {f"app/{folder}/libleaf.so.1.2": LEAF})
    site = stage.site(wheel)
    run_in(site).failed(NOT_FOUND)
    assert stage.load(stage.repaired(wheel)).succeeded() == "2"
    text = stage.wheelfix(site, expect=0).stdout
    assert (folder in text) == folder.isprintable()
    assert (run_in(site).succeeded(), installed_record_problems(site)) == ("2", [])


@pytest.mark.parametrize("folder", ["a:b", "$LIB", "a$"])
@pytest.mark.parametrize("file", ["libleaf.so.1", "libleaf.so.1.2"], ids=["entry", "alias"])
def test_a_folder_with_a_colon_or_a_dollar_never_enters_a_search_path(stage, folder, file):
    wheel = stage.app(ext(LEAF), {f"app/{folder}/{file}": LEAF})
    for target in (wheel, stage.site(wheel)):
        report = stage.wheelfix("--json", target, expect=1)
        assert report.changes() == []
        assert folder in only(report, code="unusable-folder-name")["message"]


def test_such_a_folder_above_both_files_is_no_obstacle(stage, tmp_path, curable):
    site = stage.site(curable).rename(tmp_path / "a:b$c")
    code = f"import sys; sys.path.append('{site}'); {IMPORT}"
    run_in(tmp_path, code).failed(NOT_FOUND)
    assert unfixed(stage.wheelfix("--json", site, expect=0)) == set()
    assert run_in(tmp_path, code).succeeded() == "2"
