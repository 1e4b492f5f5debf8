"""The entries that a wheel repair adds to a search path, and whether as RPATH or RUNPATH."""

import re

import pytest

from fixtures.binaries import Library, Module
from tests.e2e.repaired_wheels import leaf_worth
from tests.e2e.stage import (
    CUBLAS,
    EXT,
    LEAF,
    NOT_FOUND,
    calling,
    changed_members,
    dynamic,
    ext,
    under,
)

# Entries


def test_each_folder_gets_one_relative_entry(stage):
    other = Library("libother.so.1", exports=["other"], value=10)
    beside = Library("libbeside.so.1", exports=["beside"], value=100)
    members = {**under("app.libs", LEAF, other), **under("app", beside)}
    wheel = stage.app(ext(LEAF, other, beside), members)
    stage.load(wheel).failed(NOT_FOUND)
    repaired = stage.repaired(wheel)
    assert sorted(dynamic(repaired, EXT).entries) == ["$ORIGIN", "$ORIGIN/../app.libs"]
    assert stage.load(repaired).succeeded() == "112"


def test_a_chain_of_faults_is_repaired_in_one_run(stage):
    low = Library("liblow.so.1", exports=["low"], runpath="$ORIGIN", **calling(LEAF))
    high = Library("libhigh.so.1", exports=["high"], runpath="$ORIGIN", **calling(low))
    members = {**under("app/a", high), **under("app/b", low), **under("app/c", LEAF)}
    wheel = stage.app(ext(high), members)
    stage.load(wheel).failed("libhigh.so.1")
    assert stage.load(stage.repaired(wheel)).succeeded() == "2"


# The tag


TAGS = {"rpath": "RPATH", "runpath": "RUNPATH"}


@pytest.mark.parametrize("field", TAGS)
def test_a_file_keeps_its_tag_and_the_summary_names_it(stage, wheelfix, field):
    wheel = stage.app(ext(LEAF, **{field: "$ORIGIN"}), under("app/lib", LEAF))
    assert dynamic(stage.repaired(wheel), EXT).tag == TAGS[field]
    assert set(re.findall("RPATH|RUNPATH", wheelfix(wheel, expect=0).stdout)) == {TAGS[field]}


def test_a_file_with_no_tag_gets_runpath_if_its_entries_reach_all_but_the_c_library(stage):
    module = Module("_ext", needs=[LEAF, "libm.so.6", "libpthread.so.0", "libc.so.6"])
    assert dynamic(stage.repaired(stage.app(module, under("app/lib", LEAF))), EXT).tag == "RUNPATH"


def test_a_file_that_needs_the_cxx_library_gets_rpath(stage):
    module = Module("_ext", needs=[LEAF, "libstdc++.so.6"])
    assert dynamic(stage.repaired(stage.app(module, under("app/lib", LEAF))), EXT).tag == "RPATH"


def test_a_file_that_lives_on_an_inherited_path_gets_rpath(stage):
    mid = Library("libmid.so.1", exports=["mid"], **calling(LEAF, CUBLAS))
    members = {**under("app/lib", mid, LEAF), **under("app/other", CUBLAS)}
    wheel = stage.app(ext(mid, rpath="$ORIGIN/lib"), members)
    stage.load(wheel).failed("libcublas.so.11")
    repaired = stage.repaired(wheel)
    assert dynamic(repaired, "app/lib/libmid.so.1").tag == "RPATH"
    assert stage.load(repaired).succeeded() == "42"


@pytest.mark.parametrize(
    ("old", "new", "value"), [("runpath", "rpath", "2"), ("rpath", "runpath", "9")]
)
def test_path_tag_converts_a_file_that_needs_no_entry(stage, tmp_path, old, new, value):
    wheel = stage.app(ext(LEAF, **{old: "$ORIGIN/lib"}), under("app/lib", LEAF))
    rival = {"LD_LIBRARY_PATH": leaf_worth(9).write(tmp_path / "rival/libleaf.so.1").parent}
    assert stage.load(wheel, env=rival).succeeded() != value
    repaired = stage.repaired(wheel, "--path-tag", new)
    assert dynamic(repaired, EXT)[:2] == (TAGS[new], ["$ORIGIN/lib"])
    assert stage.load(repaired, env=rival).succeeded() == value
    assert changed_members(wheel, repaired) == [EXT]


@pytest.mark.parametrize("tag", TAGS)
def test_path_tag_decides_for_a_file_with_no_tag(stage, tag):
    module = Module("_ext", needs=[LEAF, "libstdc++.so.6"] if tag == "runpath" else [LEAF])
    repaired = stage.repaired(stage.app(module, under("app/lib", LEAF)), "--path-tag", tag)
    assert dynamic(repaired, EXT).tag == TAGS[tag]


def test_path_tag_runpath_does_not_break_a_library_that_inherited_its_way(stage):
    mid = Library("libmid.so.1", exports=["mid"], **calling(LEAF))
    wheel = stage.app(ext(mid, rpath="$ORIGIN/lib"), under("app/lib", mid, LEAF))
    assert stage.load(stage.repaired(wheel, "--path-tag", "runpath")).succeeded() == "2"
