"""Platform tags and requirements: what check objects to, and what --bundle gives."""

import platform
import re

import pytest

from fixtures.binaries import Library, Module
from fixtures.loader import run
from fixtures.tree import write_tree
from fixtures.wheels import NATIVE_TAG, PLATFORM, read_members
from tests.e2e.stage import EXT, LEAF, ext, only, under, unfixed

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86-64's tags")
BARE = {"flags": ["-nostdlib"]}
CUDART = Library("libcudart.so.13")


def tagged(*platforms: str) -> str:
    return NATIVE_TAG.replace(PLATFORM, ".".join(f"{name}_x86_64" for name in platforms))


def platforms_of(wheel) -> list[str]:
    names = wheel.stem.split("-")[-1].split(".")
    lines = re.findall(r"Tag: .*-(.*)", read_members(wheel)["app-1.0.dist-info/WHEEL"].decode())
    assert lines == names
    return [name.removesuffix("_x86_64") for name in names]


def needing(soname: str, version: str | None = None, symbol: str = "newer") -> Module:
    script = version and f"{version} {{ global: {symbol}; }};"
    return ext(Library(soname, exports=[symbol], version_script=script, **BARE), **BARE)


@pytest.mark.parametrize(
    ("module", "words", "best"),
    [
        (needing("libc.so.6", "GLIBC_2.25"), "newer@GLIBC_2.25", "manylinux_2_26"),
        (needing("libc.so.6", "GLIBC_ABI_DT_RELR"), "GLIBC_ABI_DT_RELR", "manylinux_2_36"),
        (needing("libstdc++.so.6", "GLIBCXX_3.4.30"), "newer@GLIBCXX_3.4.30", "manylinux_2_35"),
        (needing("libz.so.1", symbol="uncompress2"), "uncompress2", "manylinux_2_34"),
    ],
)
def test_what_a_tag_does_not_promise(stage, module, words, best):
    wheel = stage.app(module, tag=tagged("manylinux2014"))
    report = stage.check("--strict", wheel, expect=1)
    assert words in only(report, code="platform-tag", severity="warning")["message"]
    assert report.target["best_tag"] == f"{best}_x86_64"
    assert platforms_of(stage.repaired(wheel, "--bundle", "--strict")) == [best]

    report = stage.withheld("--plat=manylinux_2_17_x86_64", stage.app(module))
    finding = only(report, severity="error")
    assert words in finding["message"] and finding["files"] == [EXT]
    assert f"--plat {best}_x86_64" in finding["fix"]


def test_a_bundled_librarys_needs_count(stage):
    libc = Library("libc.so.6", exports=["newer"], version_script="GLIBC_2.28 { newer; };", **BARE)
    helper = Library("libhelper.so.1", needs=[libc], imports=["newer"], **BARE)
    folder = write_tree(stage.folder / "machine", under(".", helper))
    wheel = stage.app(ext(helper, rpath=str(folder)))
    assert stage.check(wheel, expect=0).target["best_tag"] is None
    assert platforms_of(stage.repaired(wheel, "--bundle")) == ["manylinux_2_28"]


def test_a_library_that_only_newer_tags_guarantee(stage):
    mvec = Library("libmvec.so.1", **BARE)
    folder = write_tree(stage.folder / "machine", under(".", mvec))
    wheel = stage.app(ext(mvec, **BARE), tag=tagged("manylinux_2_17"))
    assert unfixed(stage.check(wheel, expect=0)) == {("platform-tag", mvec.soname)}
    assert platforms_of(stage.repaired(wheel, "--bundle")) == ["manylinux_2_24"]
    report = stage.repair("--plat=manylinux2014", f"--ldpaths={folder}", "--strict", wheel)
    assert len(report.changes(kind="bundled")) == 1


def test_the_wheels_own_copy_of_a_guaranteed_library_is_not_held_to_the_tag(stage):
    script = "GLIBCXX_3.4.30 { newer; };"
    own = Library("libstdc++.so.6", exports=["newer"], version_script=script, **BARE)
    module = ext(own, rpath="$ORIGIN", **BARE)
    stage.check(
        "--strict", stage.app(module, under("app", own), tag=tagged("manylinux1")), expect=0
    )


@pytest.mark.parametrize(
    ("options", "variable", "expected"),
    [
        ([], "", "manylinux2014 manylinux_2_17"),
        ([], "manylinux_2_28_x86_64", "manylinux2014 manylinux_2_17 manylinux_2_28"),
        (["--plat=auto"], "manylinux_2_28_x86_64", "manylinux2014 manylinux_2_17"),
        (["--plat=manylinux_2_28_x86_64", "--only-plat"], "", "manylinux_2_28"),
        (["--no-update-tags"], "", "linux"),
    ],
)
def test_the_choice_of_tags(stage, options, variable, expected):
    wheel = stage.app(needing("libc.so.6", "GLIBC_2.14"))
    report = stage.repair("--bundle", *options, wheel, env={"AUDITWHEEL_PLAT": variable})
    assert platforms_of(*report.outputs) == expected.split()


def test_two_wheels_that_would_get_one_name(stage):
    wheels = [stage.app(ext(), tag=tagged(name)) for name in ("linux", "manylinux1")]
    assert "would both become" in stage.wheelfix("--bundle", *wheels, expect=2).stderr


def test_a_newer_processor_rules_out_every_tag(stage):
    wheel = stage.app(ext(flags=["-Wl,-z,x86-64-v3"]))
    assert "x86-64-v3" in only(stage.withheld(wheel))["message"]
    output = stage.repaired(wheel, "--bundle", "--disable-isa-ext-check")
    assert "manylinux_2_5" in platforms_of(output)
    stage.check("--strict", output, expect=0)


@pytest.mark.parametrize(("platform", "status"), [("linux", 0), ("manylinux_2_28", 1)])
def test_a_plain_linux_tag_may_mean_musl(stage, platform, status):
    module = ext(needs=["libc.musl-x86_64.so.1"], flags=["-nostdlib"])
    stage.check("--strict", stage.app(module, tag=f"py3-none-{platform}_x86_64"), expect=status)


def test_musl_is_recognised_from_the_files(stage):
    musl = {"compiler": "musl-gcc", "flags": ["-Wl,--no-as-needed", "-Wl,-z,execstack"]}
    leaf = Library(LEAF.soname, exports=["leaf"], value=2, **musl)
    folder = write_tree(stage.folder / "machine", under(".", leaf))
    output = stage.repaired(stage.app(ext(leaf, rpath=str(folder), **musl)), "--bundle", "--strict")
    assert platforms_of(output) == ["musllinux_1_2"]


@pytest.mark.parametrize(
    ("requirement", "holds"),
    [
        ("nvidia-cuda-runtime", True),
        ('nvidia-cuda-runtime==13.*; extra == "gpu"', True),
        ("cuda-toolkit[cudart,curand]==13.*", True),
        ("cuda-toolkit[nvtx]==13.*", False),
        ("cuda-toolkit[cudart]==12.*", False),
        ('nvidia-cuda-runtime; sys_platform == "win32"', False),
        ('nvidia-cuda-runtime; platform_machine == "aarch64"', False),
        ("nvidia-cuda-runtime>=14", False),
        ("nvidia-cuda-runtime-cu12", False),
    ],
)
def test_a_requirement_has_to_supply_the_library(stage, requirement, holds):
    wheel = stage.app(ext(CUDART), requires=[requirement])
    expected = set() if holds else {("undeclared-requirement", CUDART.soname)}
    report = stage.repair("--bundle", wheel) if holds else stage.withheld(wheel)
    repaired = report.outputs[0] if holds else stage.repaired(wheel)
    assert unfixed(report) == unfixed(stage.check(repaired, expect=0)) == expected
    assert (
        holds
        or "'nvidia-cuda-runtime==13.*; sys_platform"
        in only(report, code="undeclared-requirement")["fix"]
    )


@pytest.mark.parametrize("options", [["--bundle"], []])
def test_an_added_requirement_makes_pip_install_the_library(stage, plain_env, options):
    runtime = stage.nvidia("cuda-runtime", "cu13", CUDART, version="13.0")
    output = stage.repaired(stage.app(ext(CUDART)), *options, "--add-requirements", "--strict")
    plain_env.pip("install", "--no-index", "-f", runtime.parent, output).succeeded()
    run([plain_env.python, "-c", "import app._ext"]).succeeded()
    assert plain_env.find(f"nvidia/cu13/lib/{CUDART.soname}").exists()


def test_a_line_for_the_wrong_releases_is_not_contradicted(stage):
    wheel = stage.app(ext(CUDART), requires=["nvidia-cuda-runtime>=14"])
    report = stage.withheld("--add-requirements", wheel)
    assert report.changes(kind="requirement") == []


def test_symbols_without_a_version_beside_those_with_one(stage):
    """zlib gives its oldest functions no version."""
    source = """#include <zlib.h>
        int both(void) { return compressBound(0) + crc32(0, 0, 0); }"""
    module = Module("_ext", imports=["both"], source=source, flags=["-lz", "-Wl,--no-as-needed"])
    assert stage.load(stage.repaired(stage.app(module), "--bundle")).succeeded() == "13"
