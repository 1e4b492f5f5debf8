"""Which copy of a library a wheel repair leads to, and which file gets the entry."""

from dataclasses import replace

import pytest

from fixtures.binaries import Library, Module
from fixtures.tree import snapshot, write_tree
from fixtures.wheels import PLATFORM, PY3_TAG
from tests.e2e.repaired_wheels import CURAND, cudart, leaf_worth
from tests.e2e.stage import (
    CUBLAS,
    CUBLAS_FOLDER,
    EXT,
    IMPORT,
    LEAF,
    TO_CUBLAS,
    changed_members,
    dynamic,
    ext,
    opening,
    twin,
    under,
    unfixed,
)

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
