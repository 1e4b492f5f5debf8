"""Libraries that pass their symbols on to another, which DT_FILTER or DT_AUXILIARY names."""

from dataclasses import replace

import pytest

from fixtures.binaries import Library
from fixtures.tree import snapshot
from tests.e2e.stage import LEAF, NOT_FOUND, ext, only, run_in, under, unfixed, with_dlopen_note

REAL = Library("libreal.so.1", exports=["answer"], value=40)
KINDS = ["filter", "auxiliary"]


def front(kind: str, **fields) -> Library:
    """Worth 1, unless the real library answers in its place."""
    flags = [f"-Wl,--{kind}={REAL.soname}"]
    return Library("libfront.so.1", exports=["answer"], value=1, flags=flags, **fields)


def repaired_site(stage, wheel, where: str):
    if where == "wheel":
        return stage.site(stage.repaired(wheel))
    site = stage.site(wheel)
    stage.wheelfix(site, expect=0)
    return site


@pytest.mark.parametrize("where", ["wheel", "installed"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_new_path_does_not_hide_the_inherited_one_that_a_filter_needs(stage, kind, where):
    library = front(kind, needs=[LEAF])
    members = under("app/lib", library, REAL) | under("app/other", LEAF)
    wheel = stage.app(ext(library, rpath="$ORIGIN/lib"), members)
    stage.load(wheel).failed(LEAF.soname)
    assert run_in(repaired_site(stage, wheel, where)).succeeded() == "40"


@pytest.mark.parametrize("where", ["wheel", "installed"])
def test_a_filter_is_led_to_its_library(stage, where):
    members = under("app/lib", front("filter")) | under("app/other", REAL)
    wheel = stage.app(ext(front("filter"), runpath="$ORIGIN/lib"), members)
    stage.load(wheel).failed(REAL.soname, NOT_FOUND)
    report = stage.check(wheel if where == "wheel" else stage.site(wheel), expect=1)
    assert unfixed(report) == {("off-path", REAL.soname)}
    assert run_in(repaired_site(stage, wheel, where)).succeeded() == "40"


@pytest.mark.parametrize("where", ["wheel", "installed"])
@pytest.mark.parametrize("opens_leaf", [False, True])
def test_no_entry_brings_in_an_auxiliary_library_that_was_not_there(stage, where, opens_leaf):
    """This one would break the import. It lies beside a library that the filter may open."""
    library = front("auxiliary")
    if opens_leaf:
        library = with_dlopen_note(library, f'[{{"soname": ["{LEAF.soname}"]}}]')
    real = replace(REAL, needs=["libabsent.so.1"])
    members = under("app/lib", library) | under("app/other", real, LEAF)
    wheel = stage.app(ext(library, runpath="$ORIGIN/lib"), members)
    assert stage.load(wheel).succeeded() == "1"
    assert run_in(repaired_site(stage, wheel, where)).succeeded() == "1"


@pytest.mark.parametrize("kind", KINDS)
def test_what_the_library_of_a_filter_needs_is_followed(stage, kind):
    library = front(kind, runpath="$ORIGIN")
    members = under("app/lib", library, replace(REAL, needs=[LEAF])) | under("app/other", LEAF)
    site = stage.site(stage.app(ext(library, runpath="$ORIGIN/lib"), members))
    run_in(site).failed(LEAF.soname)
    assert only(stage.check(site, expect=1), severity="error")["library"] == LEAF.soname
    stage.wheelfix(site, expect=0)
    assert run_in(site).succeeded() == "40"


@pytest.mark.parametrize(("kind", "severity"), [("filter", "error"), ("auxiliary", "note")])
def test_only_an_auxiliary_library_may_be_absent(stage, kind, severity):
    module = ext(front(kind), runpath="$ORIGIN/lib")
    site = stage.site(stage.app(module, under("app/lib", front(kind))))
    fails, before = run_in(site).code != 0, snapshot(site)
    assert only(stage.check(site, expect=fails), library=REAL.soname)["severity"] == severity
    stage.wheelfix(site, expect=fails)
    assert snapshot(site) == before


@pytest.mark.parametrize("kind", KINDS)
def test_no_entry_changes_which_copy_a_filter_gets(stage, kind, tmp_path):
    """The one folder that has the missing library has a second copy of the filter's."""
    library = front(kind, needs=[LEAF])
    members = under("app/lib", library, REAL) | under("app/other", LEAF, replace(REAL, value=7))
    site = stage.site(stage.app(ext(library, rpath="$ORIGIN/lib"), members))
    run_in(site).failed(LEAF.soname)
    report = stage.wheelfix("--json", site, expect=1)
    assert (report.changes(), only(report, code="unsafe-repair")["library"]) == ([], REAL.soname)
