"""The options that steer a wheel repair."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from fixtures.binaries import Module, Program
from fixtures.environment import INSTALLERS
from fixtures.tree import differences, snapshot
from fixtures.wheels import NATIVE_TAG, PY3_TAG, read_members
from tests.e2e.repaired_wheels import WHEEL
from tests.e2e.stage import (
    CUBLAS,
    EXT,
    IMPORT,
    LEAF,
    changed_members,
    dynamic,
    ext,
    readelf,
    run_in,
    twin,
    under,
)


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


def test_an_excluded_name_is_not_repaired_and_gets_a_note_at_most(stage):
    module = Module("_ext", needs=[CUBLAS, "libcuda.so", "libhost.so.3", LEAF])
    wheel = stage.app(module, under("app/lib", LEAF))
    report = stage.repair(wheel, "--exclude", "libcu*", "--exclude", "libhost.so.3", "--strict")
    named = {(row["code"], row["library"]) for row in report.findings() if row["library"]}
    assert named == {("off-path", LEAF.soname), ("excluded-repair", CUBLAS.soname)}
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
