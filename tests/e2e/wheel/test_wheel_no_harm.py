"""A wheel repair leaves alone what works, judged by readelf and the real loader."""

from dataclasses import replace

from fixtures.binaries import Library, Module
from tests.e2e.repaired_wheels import leaf_worth
from tests.e2e.stage import (
    CUBLAS,
    CUBLAS_FOLDER,
    EXT,
    LEAF,
    TO_CUBLAS,
    calling,
    changed_members,
    dynamic,
    ext,
    only,
    opening,
    twin,
    under,
    unfixed,
)


def test_a_wheel_that_needs_nothing_is_copied_byte_for_byte(stage):
    wheel = stage.app(ext(LEAF, runpath="$ORIGIN/lib"), under("app/lib", LEAF))
    report = stage.repair(wheel)
    assert (report.target["status"], report.findings()) == ("unchanged", [])
    assert report.outputs[0].read_bytes() == wheel.read_bytes()


def test_only_the_files_that_need_a_repair_are_touched(stage):
    others = {"app/_fine.so": Module("_fine", runpath="$ORIGIN"), **under("app/lib", LEAF)}
    wheel = stage.app(ext(LEAF), others)
    assert changed_members(wheel, stage.repaired(wheel)) == [EXT]


def test_old_entries_keep_their_order_and_spelling_then_come_new_ones_then_twins(stage):
    old = ["${ORIGIN}/z", "", "/build/lib", TO_CUBLAS, "$ORIGIN/a/../a", "${ORIGIN}/z"]
    wheel = stage.app(
        ext(CUBLAS, LEAF, rpath=":".join(old)),
        under("app/lib", LEAF),
        requires=["nvidia-cublas-cu11"],
    )
    old = dynamic(wheel, EXT).entries
    entries = dynamic(stage.repaired(wheel), EXT).entries
    assert entries == [*old, "$ORIGIN/lib", twin("lib", CUBLAS_FOLDER)]


def test_a_name_that_resolved_still_resolves_to_the_same_copy(stage):
    members = {**under("app/first", LEAF), **under("app/second", leaf_worth(500), CUBLAS)}
    wheel = stage.app(ext(LEAF, CUBLAS, runpath="$ORIGIN/first"), members)
    stage.load(wheel).failed("libcublas.so.11")
    assert stage.load(stage.repaired(wheel)).succeeded() == "42"


def test_an_entry_that_would_change_which_copy_loads_is_left_out(stage):
    """libmid inherits its way to one libleaf, and the folder of libextra holds another."""
    extra = Library("libextra.so.1")
    mid = opening(Library("libmid.so.1", exports=["mid"], **calling(LEAF)), "libextra.so.1")
    members = {
        **under("app/lib", replace(mid, opens=()), LEAF),
        **under("app/extra", extra, leaf_worth(500)),
    }
    wheel = stage.app(ext(mid, rpath="$ORIGIN/lib"), members)
    assert stage.load(wheel).succeeded() == "2"

    report = stage.repair(wheel)
    assert only(report, code="unsafe-repair")["files"] == ["app/lib/libmid.so.1"]
    assert ("off-path", "libextra.so.1") in unfixed(report)
    assert stage.load(*report.outputs).succeeded() == "2"

    forced = stage.repaired(wheel, "--add-path", "libmid.so.1=app/extra")
    assert stage.load(forced).succeeded() == "500"


def test_an_entry_that_would_replace_a_system_library_is_left_out(stage):
    module = Module("_ext", needs=[LEAF, "libz.so.1"])
    report = stage.repair(stage.app(module, under("app/lib", LEAF, Library("libz.so.1"))), expect=1)
    assert unfixed(report) == {("unsafe-repair", "libz.so.1"), ("off-path", "libleaf.so.1")}
    assert report.changes() == []


def test_a_library_that_its_entry_point_leads_the_way_for_gets_no_entry(stage):
    mid = Library("libmid.so.1", exports=["mid"], **calling(LEAF))
    wheel = stage.app(ext(mid, rpath="$ORIGIN/lib"), under("app/lib", mid, LEAF))
    assert stage.load(wheel).succeeded() == "2"
    assert stage.repaired(wheel).read_bytes() == wheel.read_bytes()
