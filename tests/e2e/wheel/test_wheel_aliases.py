"""The aliases that a wheel repair adds, judged by pip, uv and the real loader."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from fixtures.binaries import Library, Module, Program
from fixtures.driver import write_driver, write_stub_driver
from fixtures.environment import INSTALLERS
from fixtures.loader import run_isolated
from fixtures.wheels import read_members
from tests.e2e.repaired_wheels import cudart, leaf_worth, only_alias
from tests.e2e.stage import (
    CUBLAS,
    IMPORT,
    LEAF,
    NOT_FOUND,
    calling,
    dynamic,
    ext,
    only,
    under,
    unfixed,
)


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
