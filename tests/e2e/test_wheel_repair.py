"""The rules of repair for wheels, judged by pip, uv, readelf and the real loader.

`stage.repair` also checks each RECORD, and that a second run changes no byte.
"""

import os
import re
import shutil
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from fixtures.binaries import Library, Module, Program
from fixtures.driver import write_driver, write_stub_driver
from fixtures.environment import INSTALLERS
from fixtures.loader import run, run_isolated
from fixtures.tree import differences, snapshot, write_tree
from fixtures.wheels import NATIVE_TAG, PLATFORM, PY3_TAG, read_members
from tests.e2e.stage import (
    CUBLAS,
    CUBLAS_FOLDER,
    EXT,
    IMPORT,
    LEAF,
    NOT_FOUND,
    PYTHON,
    TO_CUBLAS,
    calling,
    changed_members,
    dynamic,
    ext,
    only,
    opening,
    readelf,
    run_in,
    twin,
    under,
    unfixed,
)

WHEEL = "app-1.0.dist-info/WHEEL"
CURAND = Library("libcurand.so.10", exports=["curand"])


def leaf_worth(value: int) -> Library:
    return replace(LEAF, value=value)


def twin_pythons(wheel: Path) -> list[str]:
    return re.findall(r"/lib/([^/]+)/site-packages", ":".join(dynamic(wheel, EXT).entries))


# Doing no harm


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


# Twins


@pytest.mark.parametrize("installer", INSTALLERS)
def test_a_platlib_file_gets_a_twin_for_lib(stage, installer):
    wheel, cublas = stage.cublas_user(), stage.cublas()
    split = stage.install(wheel, cublas, installer=installer)
    split.run(IMPORT).failed("libcublas.so.11", NOT_FOUND)

    repaired = stage.repaired(wheel)
    assert dynamic(repaired, EXT).entries == [TO_CUBLAS, twin("lib", CUBLAS_FOLDER)]
    split.install(repaired, installer=installer)
    assert split.run(IMPORT).succeeded() == "40"
    plain = stage.install(repaired, cublas, split=False, installer=installer)
    assert plain.run(IMPORT).succeeded() == "40"


def test_a_purelib_file_gets_a_twin_for_lib64(stage):
    wheel, cublas = stage.cublas_user(purelib=True), stage.cublas(purelib=False)
    split = stage.install(wheel, cublas)
    split.run(IMPORT).failed("libcublas.so.11")

    repaired = stage.repaired(wheel, "--keep-purelib")
    assert dynamic(repaired, EXT).entries == [TO_CUBLAS, twin("lib64", CUBLAS_FOLDER)]
    split.install(repaired)
    assert split.run(IMPORT).succeeded() == "40"


@pytest.mark.parametrize("purelib", [True, False], ids=["from-lib", "from-lib64"])
def test_a_script_gets_both(stage, purelib):
    members = {".data/scripts/tool": Program(**calling(CUBLAS))}
    wheel = stage.wheel("app", members, requires=["nvidia-cublas-cu11"])
    split = stage.install(wheel, stage.cublas(purelib=purelib))
    run_isolated(split.prefix / "bin/tool").failed("libcublas.so.11")

    repaired = stage.repaired(wheel)
    assert dynamic(repaired, "app-1.0.data/scripts/tool").entries == [
        f"$ORIGIN/../{half}/{PYTHON}/site-packages/{CUBLAS_FOLDER}" for half in ("lib", "lib64")
    ]
    split.install(repaired, installer="pip" if purelib else "uv")
    assert run_isolated(split.prefix / "bin/tool").succeeded() == "40"


def test_a_scripts_old_entry_for_one_half_gets_the_other(stage):
    program = Program(
        rpath=f"$ORIGIN/../lib/{PYTHON}/site-packages/{CUBLAS_FOLDER}", **calling(CUBLAS)
    )
    wheel = stage.wheel("app", {".data/scripts/tool": program}, requires=["nvidia-cublas-cu11"])
    split = stage.install(wheel, stage.cublas(purelib=False))
    run_isolated(split.prefix / "bin/tool").failed("libcublas.so.11")
    split.install(stage.repaired(wheel))
    assert run_isolated(split.prefix / "bin/tool").succeeded() == "40"


def test_a_script_finds_a_library_of_its_own_wheel(stage):
    wheel = stage.wheel(
        "app", {".data/scripts/tool": Program(**calling(LEAF)), **under("app", LEAF)}
    )
    split = stage.install(wheel)
    run_isolated(split.prefix / "bin/tool").failed("libleaf.so.1")
    repaired = stage.repaired(wheel)
    split.install(repaired)
    for environment in (split, stage.install(repaired, split=False)):
        assert run_isolated(environment.prefix / "bin/tool").succeeded() == "2"


def test_a_wheel_whose_own_files_go_to_both_halves(stage):
    wheel = stage.app(ext(LEAF, runpath="$ORIGIN/../store"), under(".data/purelib/store", LEAF))
    split = stage.install(wheel)
    split.run(IMPORT).failed("libleaf.so.1")
    split.install(stage.repaired(wheel))
    assert split.run(IMPORT).succeeded() == "2"


def test_a_way_to_the_prefixs_lib_that_works_only_from_under_lib(stage):
    wheel = stage.app(ext(LEAF, rpath="$ORIGIN/../../.."), under(".data/data/lib", LEAF))
    split = stage.install(wheel)
    split.run(IMPORT).failed("libleaf.so.1")
    split.install(stage.repaired(wheel))
    assert split.run(IMPORT).succeeded() == "2"


def test_a_twin_climbs_as_far_as_its_file_is_deep(stage):
    module = ext(CUBLAS, rpath=f"$ORIGIN/../../../{CUBLAS_FOLDER}")
    members = {"app/a/b/_ext.so": module, "_ext.so": ext(CUBLAS, rpath=f"$ORIGIN/{CUBLAS_FOLDER}")}
    wheel = stage.wheel("app", members, requires=["nvidia-cublas-cu11"])
    split = stage.install(wheel, stage.cublas())
    imports = [f"import {name} as m; print(m.value())" for name in ("app.a.b._ext", "_ext")]
    for code in imports:
        split.run(code).failed("libcublas.so.11")
    split.install(stage.repaired(wheel))
    assert [split.run(code).succeeded() for code in imports] == ["40", "40"]


def test_twins_do_not_wait_for_a_finding(stage):
    """Nothing in the file shows that it opens cuBLAS."""
    wheel = stage.app(Module("_ext", opens=["libcublas.so.11"], runpath=TO_CUBLAS, value=1))
    split = stage.install(wheel, stage.cublas())
    split.run(IMPORT).failed("libcublas.so.11")
    split.install(stage.repaired(wheel))
    assert split.run(IMPORT).succeeded() == "1"


def test_an_entry_for_an_unknown_folder_gets_no_twin(stage):
    wheel = stage.app(Module("_ext", runpath="$ORIGIN/../something/lib"))
    assert stage.repaired(wheel).read_bytes() == wheel.read_bytes()


@pytest.mark.parametrize(
    ("tag", "requires_python", "options", "expected"),
    [
        ("cp37-cp37m", None, [], "python3.7"),
        ("cp313-cp313t", None, [], "python3.13t"),
        ("pp39-pypy39_pp73", None, [], "pypy3.9"),
        ("cp312-cp312", None, ["3.9"], "python3.12"),
        ("cp39-abi3", "<3.12", [], "python3.9 python3.10 python3.11"),
        ("cp32-abi3", "<3.9", [], "python3.7 python3.8"),
        ("cp38-abi3", ">=3.12, <3.14", [], "python3.12 python3.13"),
        ("py3-none", ">=3.9,!=3.10.*,<3.12", [], "python3.9 python3.11"),
        ("py2.py3-none", "<=3.8", [], "python3.7 python3.8"),
        ("py3-none", "~=3.10.4", [], "python3.10"),
        ("py3-none", "==3.13.*", [], "python3.13 python3.13t"),
        ("py3-none", None, ["3.12"], "python3.12"),
        ("cp38-abi3", None, ["3.9", "3.13t", "3.9"], "python3.9 python3.13t"),
        ("py3-none", None, ["3.40"], "python3.40"),
    ],
)
def test_the_pythons_that_get_twins(stage, tag, requires_python, options, expected):
    metadata = [f"Requires-Python: {requires_python}"] if requires_python else []
    wheel = stage.cublas_user(tag=f"{tag}-{PLATFORM}", metadata=metadata)
    report = stage.repair(wheel, *(f"--python-version={version}" for version in options))
    assert sorted(twin_pythons(report.outputs[0])) == sorted(expected.split())
    notes = report.findings(code="several-pythons", severity="note")
    assert ["--python-version" in note["fix"] for note in notes] == [True] * (" " in expected)


def test_a_py3_wheel_gets_twins_from_3_7_on_and_loads(stage):
    wheel = stage.cublas_user(tag=PY3_TAG)
    split = stage.install(wheel, stage.cublas())
    split.run(IMPORT).failed("libcublas.so.11")
    repaired = stage.repaired(wheel)
    assert twin_pythons(repaired)[:8] == [f"python3.{minor}" for minor in range(7, 15)]
    split.install(repaired)
    assert split.run(IMPORT).succeeded() == "40"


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


# Providers


def test_the_catalog_provides_for_a_wheel(stage):
    wheel = stage.app(ext(CUBLAS), requires=["nvidia-cublas-cu11"])
    split = stage.install(wheel, stage.cublas())
    split.run(IMPORT).failed("libcublas.so.11")
    report = stage.repair(wheel)
    assert unfixed(report) == set()
    assert dynamic(report.outputs[0], EXT).entries == [TO_CUBLAS, twin("lib", CUBLAS_FOLDER)]
    split.install(*report.outputs)
    assert split.run(IMPORT).succeeded() == "40"


def test_a_provider_that_is_not_declared_serves_with_a_warning(stage):
    report = stage.repair(stage.app(ext(CUBLAS)))
    assert unfixed(report) == {("undeclared-requirement", "libcublas.so.11")}
    assert stage.load(*report.outputs, stage.cublas()).succeeded() == "40"


@pytest.mark.parametrize(
    ("present", "winner"),
    [("own required other", "1"), ("required other", "2"), ("other", "3"), ("", "40")],
)
def test_the_order_of_providers(stage, present, winner):
    def copy(value: int) -> Library:
        return replace(CUBLAS, value=value)

    given = {
        "other": stage.wheel("other", under("other", copy(3))),
        "required": stage.wheel("required", under("required", copy(2))),
    }
    wheel = stage.app(
        ext(CUBLAS), under("app/lib", copy(1)) if "own" in present else {}, requires=["required"]
    )
    options = [word for name in given if name in present for word in ("--with", given[name])]
    repaired = stage.repaired(wheel, *options)
    assert stage.load(repaired, *given.values(), stage.cublas()).succeeded() == winner


def test_a_requirement_of_a_requirement_comes_before_a_stranger(stage):
    middle = stage.wheel("middle", {"middle.py": ""}, requires=["Bottom.Lib>=1"])
    bottom = stage.wheel("bottom-lib", under("bottom", LEAF))
    stranger = stage.wheel("stranger", under("stranger", leaf_worth(9)))
    wheel = stage.app(ext(LEAF), requires=["middle"])
    report = stage.repair(wheel, "--with", stranger, "--with", middle, "--with", bottom)
    assert unfixed(report) == set()
    assert stage.load(*report.outputs, bottom, stranger).succeeded() == "2"


def test_real_files_outrank_the_catalog(stage):
    moved = stage.nvidia("cublas-cu11", "elsewhere", CUBLAS)
    repaired = stage.repaired(
        stage.app(ext(CUBLAS), requires=["nvidia-cublas-cu11"]), "--with", moved
    )
    assert TO_CUBLAS not in dynamic(repaired, EXT).entries
    assert stage.load(repaired, moved).succeeded() == "40"


def cudart(major: int) -> Library:
    return Library("libcudart.so.11.0" if major == 11 else f"libcudart.so.{major}")


@pytest.mark.parametrize(
    ("in_file", "in_sibling", "requirement", "folder"),
    [
        (13, 12, "nvidia-curand-cu12", "cu13"),
        (12, 13, "nvidia-curand", "curand"),
        (None, 13, "nvidia-curand-cu12", "cu13"),
        (None, 12, "nvidia-curand", "curand"),
        (None, None, "nvidia-curand>=10.4", "cu13"),
        (None, None, "nvidia-curand-cu12; extra == 'gpu'", "curand"),
    ],
)
def test_the_cuda_major_comes_from_the_file_its_siblings_or_the_requirements(
    stage, in_file, in_sibling, requirement, folder
):
    """libcurand.so.10 is the name under CUDA 11, 12 and 13."""
    module = Module("_ext", needs=[CURAND, *([cudart(in_file)] if in_file else [])])
    sibling = Module("_sibling", needs=[cudart(in_sibling)] if in_sibling else [])
    wheel = stage.app(module, {"app/_sibling.so": sibling}, requires=[requirement])
    entries = dynamic(stage.repaired(wheel), EXT).entries
    found = [name for name in ("cu13", "curand") if f"$ORIGIN/../nvidia/{name}/lib" in entries]
    assert found == [folder]


def test_a_wheel_that_mixes_majors_is_decided_file_by_file(stage):
    members = {f"app/lib{major}.so": Library(needs=[CURAND, cudart(major)]) for major in (12, 13)}
    repaired = stage.repaired(stage.wheel("app", members))
    paths = [":".join(dynamic(repaired, name).entries) for name in members]
    assert [("curand" in path, "cu13" in path) for path in paths] == [(True, False), (False, True)]


def test_a_library_for_another_machine_is_no_provider(stage):
    foreign = replace(LEAF, compiler="aarch64-linux-gnu-gcc")
    wheel = stage.app(ext(LEAF), {**under("app/aarch64", foreign), **under("app/native", LEAF)})
    assert dynamic(stage.repaired(wheel), EXT).entries == ["$ORIGIN/native"]


def test_a_library_of_several_majors_is_not_guessed_at(stage):
    wheel = stage.app(ext(CURAND))
    report = stage.repair(wheel, expect=1)
    assert unfixed(report) == {("ambiguous-provider", "libcurand.so.10")}
    assert report.outputs[0].read_bytes() == wheel.read_bytes()


def test_a_given_library_of_another_major_is_passed_over(stage):
    wheel = stage.app(Module("_ext", needs=[CURAND, cudart(12)]), under("app", cudart(12)))
    repaired = stage.repaired(wheel, "--with", stage.nvidia("curand", "cu13", CURAND))
    assert "cu13" not in ":".join(dynamic(repaired, EXT).entries)


def test_equal_candidates_are_reported_and_add_path_settles_it(stage):
    wheel = stage.app(ext(LEAF), {**under("app/a", LEAF), **under("app/b", leaf_worth(9))})
    report = stage.repair(wheel, expect=1)
    assert unfixed(report) == {("ambiguous-provider", "libleaf.so.1")}
    assert report.outputs[0].read_bytes() == wheel.read_bytes()
    assert stage.load(stage.repaired(wheel, "--add-path", "_ext.so=app/b")).succeeded() == "9"


@pytest.mark.parametrize("form", ["wheel", "folder of wheels", "site folder", "prefix"])
def test_with_names_a_provider_and_leaves_it_alone(stage, form):
    provider = stage.wheel("leafy", under("leafy/lib", LEAF), tag=PY3_TAG, purelib=True)
    wheel = stage.app(ext(LEAF), requires=["leafy"])
    split = stage.install(wheel, provider)
    split.run(IMPORT).failed("libleaf.so.1")
    given = {
        "wheel": provider,
        "folder of wheels": provider.parent,
        "site folder": split.purelib,
        "prefix": split.prefix,
    }[form]
    before = snapshot(split.prefix), snapshot(provider.parent)
    (repaired,) = stage.repair(wheel, "--with", given).outputs
    assert (snapshot(split.prefix), snapshot(provider.parent)) == before
    assert list(repaired.parent.iterdir()) == [repaired]
    split.install(repaired)
    assert split.run(IMPORT).succeeded() == "2"


def test_a_provider_in_the_same_half_needs_no_twin(stage):
    provider = stage.wheel("leafy", under("leafy", LEAF))
    repaired = stage.repaired(stage.app(ext(LEAF), requires=["leafy"]), "--with", provider)
    assert dynamic(repaired, EXT).entries == ["$ORIGIN/../leafy"]


@pytest.mark.parametrize("order", [1, -1], ids=["user-first", "provider-first"])
def test_wheels_given_together_provide_for_each_other(stage, order):
    """The provider is purelib until this very run moves it."""
    provider = stage.wheel("leafy", under("leafy", LEAF), tag=PY3_TAG, purelib=True)
    wheel = stage.app(ext(LEAF), requires=["leafy"])
    split = stage.install(wheel, provider)
    split.run(IMPORT).failed("libleaf.so.1")
    split.install(*stage.repair(*[wheel, provider][::order]).outputs)
    assert split.run(IMPORT).succeeded() == "2"


def test_builds_for_several_pythons_are_each_repaired_as_if_alone(stage):
    wheels = [stage.cublas_user(tag=f"cp3{minor}-cp3{minor}-{PLATFORM}") for minor in (9, 12)]
    together = [path.read_bytes() for path in stage.repair(*wheels).outputs]
    assert together == [stage.repaired(wheel).read_bytes() for wheel in wheels]


def test_this_machine_has_no_say_in_the_repair_of_a_wheel(stage, tmp_path):
    wheel = stage.app(ext(CUBLAS, LEAF), requires=["nvidia-cublas-cu11"])
    host = write_tree(tmp_path, under("host", CUBLAS, LEAF)) / "host"
    bare = stage.wheelfix("--json", wheel, expect=0)
    bare_bytes = (tmp_path / bare.outputs[0]).read_bytes()
    helped = stage.wheelfix("--json", wheel, expect=0, env={"LD_LIBRARY_PATH": host})
    assert unfixed(bare) == {("missing-library", "libleaf.so.1")}
    assert helped.findings() == bare.findings()
    assert (tmp_path / helped.outputs[0]).read_bytes() == bare_bytes


# Opens


def test_a_name_in_a_string_table_is_not_enough(stage):
    module = Module("_ext", opens=["libleaf.so.1"], strings=["libleaf.so.1", "libcublas.so.11"])
    wheel = stage.app(module, under("app/lib", LEAF), requires=["nvidia-cublas-cu11"])
    report = stage.repair(wheel)
    assert (report.findings(), report.changes()) == ([], [])


def test_the_entry_goes_on_the_file_that_calls_dlopen(stage):
    caller = opening(Library("libcaller.so.1", exports=["caller"], value=5), "libleaf.so.1")
    members = {**under("app", caller), **under("app/plugins", LEAF)}
    wheel = stage.app(ext(caller, runpath="$ORIGIN"), members)
    stage.load(wheel).failed("libleaf.so.1")
    repaired = stage.repaired(wheel)
    assert changed_members(wheel, repaired) == ["app/libcaller.so.1"]
    assert stage.load(repaired).succeeded() == "5"


# Aliases


def only_alias(report) -> str:
    (change,) = report.changes(kind="alias")
    return change["file"]


@pytest.mark.parametrize(
    ("file", "soname"),
    [
        ("libleaf.so.1.2.3", "libleaf.so.1"),
        ("renamed.bin", "libleaf.so.1"),
        ("libleaf-672ee683.so.1", "libleaf-672ee683.so.1"),
        ("libleaf-672ee683.so.1.2.3", "libleaf-672ee683.so.1.2.3"),
    ],
)
def test_a_versioned_alias_sits_beside_its_target(stage, file, soname):
    wheel = stage.app(ext(LEAF), {f"app/lib/{file}": replace(LEAF, soname=soname)})
    stage.load(wheel).failed("libleaf.so.1", NOT_FOUND)
    report = stage.repair(wheel)
    assert only_alias(report) == "app/lib/libleaf.so.1"
    assert stage.load(*report.outputs).succeeded() == "2"


@pytest.mark.parametrize("installer", INSTALLERS)
def test_an_unversioned_alias_sits_where_only_its_users_search(stage, installer):
    bystander = Module("_bystander", runpath="$ORIGIN:$ORIGIN/lib", opens=["libleaf.so"])
    members = {"app/_bystander.so": bystander, **under("app/lib", LEAF)}
    wheel = stage.app(ext(replace(LEAF, soname="libleaf.so"), runpath="$ORIGIN/lib"), members)
    stage.load(wheel).failed("libleaf.so", NOT_FOUND)
    split = stage.install(stage.repaired(wheel), installer=installer)
    assert split.run(IMPORT).succeeded() == "2"
    split.run("import app._bystander").failed("libleaf.so", NOT_FOUND)
    split.uninstall("app", installer=installer)
    assert list(split.platlib.iterdir()) == []


def test_an_alias_forwards_to_the_one_copy_and_is_small(stage):
    counter = "char ballast[300000] = {1}; int count(void) { static int n; return ++n; }"
    real = Library("libcount.so.1", source=counter)
    module = Module("_ext", needs=[real, "libcount.so"], imports=["count"], runpath="$ORIGIN")
    report = stage.repair(stage.app(module, under("app", real)))
    alias = only_alias(report)
    assert len(read_members(report.outputs[0])[alias]) < 16384
    code = (
        "import ctypes, app._ext as ext\n"
        "print(ext.value(), ctypes.CDLL('libcount.so').count(), ext.value())"
    )
    assert stage.load(*report.outputs, code=code).succeeded() == "1 2 3"


def test_an_alias_carries_symbol_versions(stage):
    real = replace(LEAF, version_script="LEAF_1 { global: leaf; local: *; };")
    hashed = replace(real, soname="libleaf-0123abcd.so.1")
    wheel = stage.app(ext(real), under("app.libs", hashed))
    stage.load(wheel).failed("libleaf.so.1")
    done = stage.load(stage.repaired(wheel))
    assert (done.succeeded(), done.stderr) == ("2", "")


def test_an_alias_for_another_wheels_library_belongs_to_the_wheel_that_wants_it(stage):
    wheel = stage.app(ext(replace(CUBLAS, soname="libcublas.so")), requires=["nvidia-cublas-cu11"])
    split = stage.install(wheel, stage.cublas())
    split.run(IMPORT).failed("libcublas.so", NOT_FOUND)
    report = stage.repair(wheel)
    assert re.fullmatch(r"app/[^/]+/libcublas\.so", only_alias(report))
    split.install(*report.outputs)
    assert split.run(IMPORT).succeeded() == "40"


def test_all_who_want_a_name_get_a_path_to_it(stage):
    wanted = replace(LEAF, soname="libleaf.so")
    members = {"app/deep/_ext.so": ext(wanted), **under("app/lib", LEAF)}
    repaired = stage.repaired(stage.app(ext(wanted), members))
    for code in (IMPORT, IMPORT.replace("app.", "app.deep.")):
        assert stage.load(repaired, code=code).succeeded() == "2"


@pytest.mark.parametrize("installer", INSTALLERS)
def test_a_script_can_have_an_alias(stage, installer):
    program = Program(**calling(replace(LEAF, soname="libleaf.so")))
    wheel = stage.wheel("app", {".data/scripts/tool": program, **under("app", LEAF)})
    split = stage.install(stage.repaired(wheel), installer=installer)
    assert run_isolated(split.prefix / "bin/tool").succeeded() == "2"


def test_two_distributions_with_files_in_one_folder_do_not_share_an_alias(stage):
    def repaired(name: str, value: int) -> Path:
        module = Module(name, **calling(replace(LEAF, soname="libleaf.so")))
        members = {f"{name}.so": module, **under(f"{name}.libs", leaf_worth(value))}
        return stage.repaired(stage.wheel(name, members))

    split = stage.install(repaired("one", 1), repaired("two", 2))
    loads = [split.run(f"import {name} as m; print(m.value())") for name in ("one", "two")]
    assert [load.succeeded() for load in loads] == ["1", "2"]
    split.uninstall("two")
    split.run("import one").succeeded()


def test_neighbours_of_two_majors_each_get_their_own_alias(stage):
    members = {}
    for major in (11, 12):
        runtime = cudart(major)
        cublas = replace(CUBLAS, soname=f"libcublas.so.{major}", value=major)
        module = Module(f"_cu{major}", needs=[runtime, "libcublas.so"], imports=["cublas"])
        members |= {f"app/_cu{major}.so": module, **under(f"app/cu{major}", runtime, cublas)}
    repaired = stage.repaired(stage.wheel("app", members))
    loads = [stage.load(repaired, code=IMPORT.replace("_ext", name)) for name in ("_cu11", "_cu12")]
    assert [load.succeeded() for load in loads] == ["11", "12"]


def test_a_link_that_became_text_where_the_alias_would_go_stops_no_repair(stage, wheelfix):
    members = {"app/lib/libleaf.so.1": "libleaf.so.1.2", "app/lib/libleaf.so.1.2": LEAF}
    report = wheelfix("--json", stage.app(ext(LEAF), members))
    assert report.code != 2, report
    assert (report.code == 0) == (stage.load(stage.folder / report.outputs[0]).code == 0)


def test_libcuda_so_is_a_warning_and_is_forwarded_by_name(stage, tmp_path):
    wheel = stage.app(Module("_ext", needs=["libcuda.so"], value=7))
    driver = {"LD_LIBRARY_PATH": write_driver(tmp_path / "driver")}
    stage.load(wheel, env=driver).failed("libcuda.so:", NOT_FOUND)
    assert unfixed(stage.check(wheel, expect=0), "warning") == {("other-name", "libcuda.so")}

    report = stage.repair(wheel)
    forwarder = dynamic(report.outputs[0], only_alias(report))
    assert (forwarder.tag, forwarder.needed) == (None, ["libcuda.so.1"])
    code = IMPORT + "; import ctypes; print(ctypes.CDLL('libcuda.so').cuInit(0))"
    assert stage.load(*report.outputs, code=code, env=driver).succeeded() == "7\n0"


@pytest.mark.parametrize("wanted", ["libcuda.so", "libcuda.so.1"])
def test_a_driver_stub_is_never_led_to(stage, tmp_path, wanted):
    stub = write_stub_driver(tmp_path / "stub", ["cuInit"]) / "libcuda.so.1"
    module = Module("_ext", needs=[wanted])
    report = stage.repair(stage.app(module, {"app/lib/stubs/libcuda.so": stub}))
    assert "stubs" not in ":".join(change["new"] for change in report.changes())
    assert not any(name.endswith("/libcuda.so.1") for name in read_members(report.outputs[0]))
    code = IMPORT + "; import ctypes; print(ctypes.CDLL('libcuda.so.1').cuInit(0))"
    driver = {"LD_LIBRARY_PATH": write_driver(tmp_path / "driver")}
    assert stage.load(*report.outputs, code=code, env=driver).succeeded() == "0\n0"


@pytest.mark.parametrize(
    ("wanted", "present"),
    [
        ("libleaf.so.1", ["libleaf.so.2"]),
        ("libleaf.so.1", ["libleaf.so.10"]),
        ("libleaf.so.1", ["libleaf-0123abcd.so.2"]),
        ("libleaf.so.1", ["libleaf.so"]),
        ("libleaf.so", ["libleaf.so.1", "libleaf.so.2"]),
        ("libleaf.so", ["libleafy.so.1"]),
        ("libleaf-11111111.so.1", ["libleaf-22222222.so.1"]),
    ],
)
def test_no_alias_crosses_versions_or_guesses(stage, wheelfix, wanted, present):
    members = under("app", *(Library(name) for name in present))
    report = wheelfix("--json", stage.app(Module("_ext", needs=[wanted]), members))
    assert report.changes() == []
    assert [library for _, library in unfixed(report)] == [wanted]


def test_another_distributions_hashed_name_is_no_target(stage):
    other = stage.wheel("other", under("other.libs", replace(LEAF, soname="libleaf-0123abcd.so.1")))
    report = stage.repair(stage.app(ext(LEAF), requires=["other"]), "--with", other)
    assert report.changes() == []
    assert unfixed(report) == {("missing-library", "libleaf.so.1")}


@pytest.mark.parametrize("target", ["libleaf.so.2", "app/lib/libleaf.so.2"])
def test_the_alias_option_crosses_versions(stage, target):
    newer = Library("libleaf.so.2", exports=["leaf"], value=22)
    wheel = stage.app(ext(LEAF), under("app/lib", newer))
    stage.load(stage.repaired(wheel)).failed("libleaf.so.1")
    report = stage.repair(wheel, "--alias", f"libleaf.so.1={target}")
    assert unfixed(report) == set()
    assert stage.load(*report.outputs).succeeded() == "22"


def test_the_alias_option_serves_a_caller_that_cannot_be_seen(stage):
    module = Module("_ext", opens=["libplugin.so"], runpath="$ORIGIN/lib", value=3)
    wheel = stage.app(module, under("app/lib", LEAF))
    stage.load(wheel).failed("libplugin.so")
    repaired = stage.repaired(wheel, "--alias", "libplugin.so=libleaf.so.1")
    assert stage.load(repaired).succeeded() == "3"


def test_the_alias_option_can_name_a_library_of_the_host(stage):
    wheel = stage.app(Module("_ext", needs=["libmath.so.0"], value=3))
    stage.load(wheel).failed("libmath.so.0")
    assert stage.load(stage.repaired(wheel, "--alias", "libmath.so.0=libm.so.6")).succeeded() == "3"


def test_the_alias_option_overwrites_no_member(stage):
    wheel = stage.app(ext(), {**under("app", LEAF), "app/notes.txt": "keep me"})
    report = stage.repair(wheel, "--alias", "notes.txt=libleaf.so.1")
    assert report.outputs[0].read_bytes() == wheel.read_bytes()
    only(report, code="unused-option")


# Root-Is-Purelib


@pytest.mark.parametrize("installer", INSTALLERS)
def test_a_purelib_wheel_with_a_library_becomes_platlib(stage, installer):
    provider = stage.wheel("leafy", under("leafy", LEAF), tag=PY3_TAG, purelib=True)
    split = stage.install(stage.app(ext(LEAF, rpath="$ORIGIN/../leafy")), provider)
    split.run(IMPORT).failed("libleaf.so.1")

    report = stage.repair(provider)
    assert unfixed(report) == set()
    name = "leafy-1.0.dist-info/WHEEL"
    assert report.changes() == [{"kind": "purelib", "file": name, "old": "true", "new": "false"}]
    assert changed_members(provider, report.outputs[0]) == [name]
    expected = read_members(provider)[name].replace(b"Purelib: true", b"Purelib: false")
    assert read_members(report.outputs[0])[name] == expected
    split.install(*report.outputs, installer=installer)
    assert split.run(IMPORT).succeeded() == "2"


def test_twins_follow_the_half_that_the_wheel_moves_to(stage):
    repaired = stage.repaired(stage.cublas_user(purelib=True))
    assert dynamic(repaired, EXT).entries == [TO_CUBLAS, twin("lib", CUBLAS_FOLDER)]
    assert stage.install(repaired, stage.cublas()).run(IMPORT).succeeded() == "40"


@pytest.mark.parametrize("how", ["with", "together", "unknown"])
def test_a_wheel_that_moves_keeps_its_way_to_a_neighbour_that_stays(stage, how):
    neighbour = stage.wheel("leafy", under("leafy", LEAF), tag="py3-none-any", purelib=True)
    wheel = stage.app(ext(LEAF, runpath="$ORIGIN/../leafy"), purelib=True, requires=["leafy"])
    split = stage.install(wheel, neighbour)
    assert split.run(IMPORT).succeeded() == "2"
    others = {"with": ["--with", neighbour], "together": [neighbour], "unknown": []}[how]
    split.install(stage.repaired(wheel, *others))
    assert split.run(IMPORT).succeeded() == "2"


def test_a_wheel_that_stays_keeps_its_way_to_a_neighbour_that_moves(stage):
    neighbour = stage.wheel("leafy", under("leafy", LEAF), tag=PY3_TAG, purelib=True)
    wheel = stage.app(ext(LEAF, runpath="$ORIGIN/../leafy"), tag="py3-none-any", purelib=True)
    assert stage.install(wheel, neighbour).run(IMPORT).succeeded() == "2"
    assert stage.install(*stage.repair(wheel, neighbour).outputs).run(IMPORT).succeeded() == "2"


@pytest.mark.parametrize(
    "members",
    [
        {"app/__init__.py": ""},
        {"app/tool": Program()},
        {".data/data/lib/libleaf.so.1": LEAF},
        {".data/platlib/app/libleaf.so.1": LEAF},
        {"app/libleaf.so.1": replace(LEAF, compiler="s390x-linux-gnu-gcc")},
        {"app/libleaf.so": "INPUT(libleaf.so.1)"},
    ],
    ids=["python", "program", "data", "platlib", "foreign", "linker-script"],
)
def test_purelib_stays_without_a_library_for_that_machine_in_the_root(stage, members):
    wheel = stage.wheel("app", members, tag=PY3_TAG, purelib=True)
    report = stage.repair(wheel)
    assert report.outputs[0].read_bytes() == wheel.read_bytes()
    assert report.findings(code="purelib-binaries") == []


@pytest.mark.parametrize(
    ("tag", "members"),
    [("py3-none-any", {}), (PY3_TAG, {".data/purelib/app/more.py": ""})],
    ids=["any", "divided"],
)
def test_a_wheel_that_cannot_move_gets_a_warning(stage, tag, members):
    wheel = stage.wheel("app", {**under("app", LEAF), **members}, tag=tag, purelib=True)
    report = stage.repair(wheel)
    assert only(report, code="purelib-binaries", fixed=False)["severity"] == "warning"
    assert report.outputs[0].read_bytes() == wheel.read_bytes()


def test_moving_part_of_a_shared_package_draws_a_warning(stage):
    cublas = stage.cublas()
    curand = stage.nvidia("curand-cu11", "curand", CURAND)
    report = stage.repair(cublas)
    finding = only(report, code="shared-package", severity="warning")
    assert "nvidia/" in finding["message"]
    split = stage.install(*report.outputs, curand)
    split.run("import nvidia.curand").failed("No module named 'nvidia.curand'")
    split.install(stage.repaired(curand))
    split.run("import nvidia.curand, nvidia.cublas").succeeded()


def test_keep_purelib(stage):
    cublas = stage.cublas()
    report = stage.repair(cublas, "--keep-purelib", "--strict")
    assert report.outputs[0].read_bytes() == cublas.read_bytes()


# Options


def test_add_path_leads_the_matching_files_to_a_folder_in_either_half(stage):
    module = Module("_ext", opens=["libleaf.so.1"], value=3)
    wheel = stage.app(module, {"app/_other.so": Module("_other")})
    provider = stage.wheel("leafy", under("leafy/lib", LEAF), tag=PY3_TAG, purelib=True)
    split = stage.install(stage.repaired(wheel), provider)
    split.run(IMPORT).failed("libleaf.so.1")

    repaired = stage.repaired(wheel, "--add-path", "app/_e*=leafy/lib")
    assert changed_members(wheel, repaired) == [EXT]
    assert dynamic(repaired, EXT).entries == ["$ORIGIN/../leafy/lib", twin("lib", "leafy/lib")]
    split.install(repaired)
    assert split.run(IMPORT).succeeded() == "3"


@pytest.mark.parametrize(
    ("patterns", "left"),
    [
        (["/usr/local/cuda/*"], ["$ORIGIN", "", "/opt/lib"]),
        ([""], ["/usr/local/cuda/lib64", "$ORIGIN", "/opt/lib"]),
        (["/*", ""], ["$ORIGIN"]),
        (["*"], []),
    ],
)
def test_drop_path_removes_the_matching_entries(stage, patterns, left):
    wheel = stage.app(Module("_ext", rpath="/usr/local/cuda/lib64:$ORIGIN::/opt/lib", value=3))
    repaired = stage.repaired(wheel, *(f"--drop-path={pattern}" for pattern in patterns))
    assert dynamic(repaired, EXT)[:2] == ("RPATH" if left else None, left)
    assert stage.load(repaired).succeeded() == "3"


def test_drop_path_lets_the_right_copy_win_over_a_leaked_folder(stage, tmp_path):
    leaked = replace(CUBLAS, value=9).write(tmp_path / "build/libcublas.so.11").parent
    wheel = stage.app(ext(CUBLAS, rpath=str(leaked)), requires=["nvidia-cublas-cu11"])
    assert stage.load(stage.repaired(wheel), stage.cublas()).succeeded() == "9"
    repaired = stage.repaired(wheel, "--drop-path", f"{tmp_path}/*")
    assert dynamic(repaired, EXT).tag == "RPATH"
    assert stage.load(repaired, stage.cublas()).succeeded() == "40"


def test_an_executable_stack_is_cleared_only_on_request_and_only_in_libraries(stage):
    def stack(wheel: Path, member: str) -> str:
        return re.findall(r"GNU_STACK.* (RWE?) ", readelf("--segments", wheel, member))[0]

    flags = ["-Wl,-z,execstack"]
    wheel = stage.app(
        ext(LEAF, flags=flags), {"app/tool": Program(flags=flags), **under("app", LEAF)}
    )
    assert stack(stage.repaired(wheel), EXT) == "RWE"
    report = stage.repair(wheel, "--clear-execstack")
    assert [change["file"] for change in report.changes(kind="execstack")] == [EXT]
    assert [stack(report.outputs[0], name) for name in (EXT, "app/tool")] == ["RW", "RWE"]
    assert stage.load(*report.outputs).succeeded() == "2"


def test_an_excluded_name_is_neither_reported_nor_repaired(stage):
    module = Module("_ext", needs=[CUBLAS, "libcuda.so", "libhost.so.3", LEAF])
    wheel = stage.app(module, under("app/lib", LEAF))
    report = stage.repair(wheel, "--exclude", "libcu*", "--exclude", "libhost.so.3", "--strict")
    assert {finding["library"] for finding in report.findings()} == {"libleaf.so.1"}
    assert dynamic(report.outputs[0], EXT).entries == ["$ORIGIN/lib"]
    assert changed_members(wheel, report.outputs[0]) == [EXT]


@pytest.mark.parametrize("installer", INSTALLERS)
def test_a_build_tag_goes_into_the_name_and_into_wheel(stage, installer):
    repaired = stage.repaired(stage.cublas_user(), "--build-tag", "1fixed")
    assert repaired.name == f"app-1.0-1fixed-{NATIVE_TAG}.whl"
    assert b"Build: 1fixed\n" in read_members(repaired)[WHEEL]
    split = stage.install(repaired, stage.cublas(), installer=installer)
    assert split.run(IMPORT).succeeded() == "40"


def test_a_build_tag_replaces_the_old_one_even_where_nothing_needs_repair(stage):
    first = stage.repaired(stage.app(ext()), "--build-tag", "1")
    second = stage.repaired(first, "--build-tag", "2")
    assert second.name == f"app-1.0-2-{NATIVE_TAG}.whl"
    assert re.findall(rb"Build: (.*)", read_members(second)[WHEEL]) == [b"2"]


@pytest.mark.parametrize(
    "option",
    [
        "--path-tag=rpath",
        "--path-tag=runpath",
        "--add-path=*=app/more",
        "--drop-path=*",
        "--drop-path=*/nvidia/*",
        "--alias=libleaf.so=libleaf.so.1",
        "--alias=libnew.so.1=libleaf.so.1",
        "--keep-purelib",
        "--clear-execstack",
        "--exclude=libm.*",
    ],
)
@pytest.mark.parametrize("way", ["wheel", "in-place"])
def test_a_second_run_with_the_same_option_changes_nothing(stage, eventful, option, way):
    """On the second run the alias is a file like any other."""
    if way == "wheel":
        site = stage.site(stage.repaired(eventful, option), stage.cublas())
    else:
        site = stage.site(eventful, stage.cublas())
        stage.wheelfix(option, site, expect=0)
        repaired = snapshot(site)
        stage.wheelfix(option, site, expect=0)
        assert differences(repaired, snapshot(site)) == []
    run_in(site).succeeded()


# The archive


def compressed_members(wheel: Path) -> list[tuple]:
    data = wheel.read_bytes()
    rows = []
    with zipfile.ZipFile(wheel) as archive:
        for info in archive.infolist():
            at = info.header_offset
            lengths = (int.from_bytes(data[at + n : at + n + 2], "little") for n in (26, 28))
            start = at + 30 + sum(lengths)
            stream = data[start : start + info.compress_size]
            rows.append((info.filename, info.external_attr, info.date_time, stream))
    return rows


def test_unchanged_members_keep_their_order_modes_times_and_compressed_bytes(stage):
    text = "".join(f"line {number * number}\n" for number in range(5000))
    members = {"app/__init__.py": "#", "z.txt": text, "app/tool": Program(), "a.txt": text}
    wheel = stage.cublas_user(members, level=1)
    repaired = stage.repaired(wheel)
    before, after = compressed_members(wheel), compressed_members(repaired)
    assert [row[:3] for row in after if "RECORD" not in row[0]] == [row[:3] for row in before[:-1]]
    assert [row[0] for row in after if row not in before] == [EXT, "app-1.0.dist-info/RECORD"]
    run(["unzip", "-tq", repaired]).succeeded()


@pytest.fixture
def eventful(stage) -> Path:
    """A wheel that gets a change of every kind, a new member included."""
    module = Module("_ext", needs=[CUBLAS, "libleaf.so"])
    return stage.app(module, under("app", LEAF), purelib=True, requires=["nvidia-cublas-cu11"])


def test_the_bytes_do_not_depend_on_the_clock_the_umask_or_the_inputs_place(
    stage, wheelfix, eventful
):
    expected = stage.repaired(eventful).read_bytes()
    copy = Path(shutil.copy(eventful, stage.folder))
    os.utime(copy, (0, 0))
    command = [wheelfix.program, "-j", "5", copy.name]
    subprocess.run(command, cwd=stage.folder, env={"TZ": "XXX-13"}, umask=0o077, check=True)
    output = stage.folder / "wheelhouse" / copy.name
    assert output.read_bytes() == expected
    with zipfile.ZipFile(output) as archive:
        assert max(info.date_time for info in archive.infolist()) == (2024, 1, 2, 3, 4, 6)


def test_source_date_epoch_dates_a_new_member(stage, eventful):
    report = stage.repair(eventful, env={"SOURCE_DATE_EPOCH": "1000000000", "TZ": "XXX-13"})
    with zipfile.ZipFile(report.outputs[0]) as archive:
        assert archive.getinfo(only_alias(report)).date_time == (2001, 9, 9, 1, 46, 40)
        assert archive.getinfo("app/__init__.py").date_time == (2024, 1, 2, 3, 4, 6)


# The output


def test_the_output_goes_to_wheelhouse_and_the_input_stays(stage, wheelfix, tmp_path):
    wheel = stage.cublas_user()
    before = snapshot(tmp_path)
    report = wheelfix(wheel, expect=0)
    assert differences(before, snapshot(tmp_path)) == ["wheelhouse", f"wheelhouse/{wheel.name}"]
    assert f"wheelhouse/{wheel.name}" in report.stdout


def test_a_wheel_comes_out_although_an_error_remains(stage):
    module = Module("_ext", needs=[LEAF, "libgone-0123abcd.so.1"])
    report = stage.repair(stage.app(module, under("app/lib", LEAF)), expect=1)
    assert report.target["status"] == "repaired"
    assert dynamic(report.outputs[0], EXT).entries == ["$ORIGIN/lib"]


def test_a_valid_name_is_kept_although_wheel_gives_other_tags(stage):
    wheel = stage.cublas_user()
    renamed = wheel.rename(str(wheel).replace("-linux_", "-manylinux1_"))
    repaired = stage.repaired(renamed)
    assert repaired.name == renamed.name
    assert read_members(repaired)[WHEEL] == read_members(renamed)[WHEEL]


@pytest.mark.parametrize("tag", [NATIVE_TAG, "py2.py3-none-manylinux1_x86_64.manylinux_2_5_x86_64"])
def test_a_name_without_tags_takes_them_from_wheel(stage, tag):
    wheel = stage.cublas_user(tag=tag)
    assert stage.repaired(wheel.rename(wheel.with_name("app-1.0.whl"))).name == wheel.name


@pytest.mark.parametrize("spelling", ["{}", "./{}/", "link"])
def test_an_explicit_w_replaces_the_input_without_writing_into_it(stage, wheelfix, spelling):
    wheel = stage.cublas_user()
    original, expected = wheel.read_bytes(), stage.repaired(wheel).read_bytes()
    os.link(wheel, stage.folder / "other name")
    (stage.folder / "link").symlink_to(wheel.parent)
    wheelfix("-w", spelling.format(wheel.parent.name), wheel, expect=0)
    assert (list(wheel.parent.iterdir()), wheel.read_bytes()) == ([wheel], expected)
    assert (stage.folder / "other name").read_bytes() == original


@pytest.mark.parametrize("healthy", [False, True], ids=["repaired", "unchanged"])
def test_a_replaced_input_whose_name_changes_is_removed(stage, wheelfix, healthy):
    wheel = stage.app(ext()) if healthy else stage.cublas_user()
    short = wheel.rename(wheel.with_name("app-1.0.whl"))
    wheelfix("-w", wheel.parent, short, expect=0)
    assert list(wheel.parent.iterdir()) == [wheel]
    wheelfix("-w", wheel.parent, "--build-tag", "3", wheel, expect=0)
    assert [path.name for path in wheel.parent.iterdir()] == [f"app-1.0-3-{NATIVE_TAG}.whl"]


def test_an_old_output_is_replaced_and_a_missing_folder_is_made(stage, wheelfix, tmp_path):
    wheel = stage.cublas_user()
    (output,) = wheelfix.repair("-w", "a/b/c", wheel)
    expected = output.read_bytes()
    output.write_text("left from last time")
    assert wheelfix.repair("--wheel-dir", "a/b/c", wheel) == [tmp_path / "a/b/c" / wheel.name]
    assert output.read_bytes() == expected


def refusal(stage, *arguments) -> str:
    """Standard error of a run that is a usage error, with and without --dry-run."""
    before = snapshot(stage.folder)
    dry, wet = (stage.wheelfix(*option, *arguments, expect=2) for option in (["-n"], []))
    assert differences(before, snapshot(stage.folder)) == []
    assert (dry.stderr, wet.stdout) == (wet.stderr, "")
    return wet.stderr


@pytest.mark.parametrize("named", ["wheel", "folder", "link"])
def test_an_input_in_wheelhouse_needs_an_explicit_w(stage, tmp_path, named):
    wheel = stage.cublas_user()
    inside = wheel.parent.rename(tmp_path / "wheelhouse") / wheel.name
    (tmp_path / wheel.name).symlink_to(inside)
    argument = {"wheel": inside, "folder": "wheelhouse", "link": wheel.name}[named]
    assert "-w wheelhouse" in refusal(stage, stage.cublas(), argument)


def test_two_inputs_with_one_output_name_are_refused(stage):
    first, second = stage.cublas_user(), stage.app(ext())
    short = second.rename(second.with_name("app-1.0.whl"))
    message = refusal(stage, stage.cublas(), first, short)
    assert str(first) in message and str(short) in message


def test_an_output_may_not_land_on_another_input(stage):
    given, wheel = stage.app(ext()), stage.cublas_user()
    assert str(given) in refusal(stage, "-w", given.parent, "--with", given, wheel)


def test_w_with_an_installed_target_is_refused(stage):
    wheel = stage.cublas_user()
    assert "-w" in refusal(stage, "-w", "out", wheel, stage.site(wheel))


def test_a_file_in_place_of_the_output_folder_is_a_failed_write(stage, wheelfix, tmp_path):
    wheel = stage.cublas_user()
    (tmp_path / "out").write_text("mine")
    for options in ([], ["--dry-run"]):
        assert "out" in wheelfix(*options, "-w", "out", wheel, expect=2).stderr
    assert (tmp_path / "out").read_text() == "mine"


# --dry-run


@pytest.mark.parametrize(
    ("needs", "options", "code", "status"),
    [
        ([], [], 0, "unchanged"),
        ([CUBLAS, "libcuda.so"], [], 0, "would-repair"),
        ([CUBLAS], ["--strict"], 1, "would-repair"),
        ([CUBLAS, "libgone-0123abcd.so.1"], [], 1, "would-repair"),
    ],
)
def test_a_dry_run_writes_nothing_and_foresees_the_repair(
    stage, wheelfix, tmp_path, needs, options, code, status
):
    wheel = stage.app(Module("_ext", needs=needs))
    before = snapshot(tmp_path)
    dry = wheelfix("--json", "--dry-run", *options, wheel, expect=code)
    text = wheelfix("-n", "-w", wheel.parent, "--build-tag", "1", *options, wheel, expect=code)
    assert differences(before, snapshot(tmp_path)) == []
    assert dry.target["status"] == status
    assert all(change["file"] in text.stdout for change in dry.changes())

    wet = wheelfix("--json", *options, wheel, expect=code)
    assert dry.changes() == wet.changes()
    assert unfixed(dry) >= unfixed(wet)


def test_a_dry_run_meets_the_damage_that_a_repair_would(stage, wheelfix):
    wheel = stage.cublas_user({"app/data.txt": "precious"}, compression=zipfile.ZIP_STORED)
    wheel.write_bytes(wheel.read_bytes().replace(b"precious", b"precioux"))
    for options in (["--dry-run"], []):
        assert "app/data.txt" in wheelfix(*options, wheel, expect=2).stderr
