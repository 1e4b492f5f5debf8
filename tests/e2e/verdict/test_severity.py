"""Which findings are errors, and which of them lead to an edit."""

import shutil
from dataclasses import replace

import pytest

from fixtures.binaries import Library, Module, Program
from fixtures.loader import run_isolated
from fixtures.tree import snapshot
from tests.e2e import frameworks
from tests.e2e.finding_parts import ABSENT, HASHED, library_path, severity_of, torch_and_torchvision
from tests.e2e.stage import (
    CUBLAS,
    IMPORT,
    LEAF,
    NOT_FOUND,
    ext,
    only,
    open_by_path,
    run_in,
    under,
    unfixed,
)


def modules(working: int, failing: int = 0) -> dict[str, Module]:
    members = {f"app/good{number}/_ext.so": ext() for number in range(working)}
    return members | {
        f"app/bad{number}/_ext.so": Module("_ext", needs=[ABSENT]) for number in range(failing)
    }


@pytest.mark.parametrize(
    ("working", "failing", "installed", "severity"),
    [
        (2, 1, True, "warning"),
        (1, 1, True, "warning"),
        (1, 2, True, "warning"),
        (0, 2, True, "error"),
        (0, 2, False, "warning"),
    ],
)
def test_an_unknown_library_is_an_error_only_if_no_installed_module_loads(
    stage, working, failing, installed, severity
):
    wheel = stage.wheel("app", modules(working, failing))
    assert severity_of(stage, stage.site(wheel) if installed else wheel, ABSENT) == severity


@pytest.mark.parametrize(
    ("evidence", "severity"),
    [("provider", "error"), ("record", "error"), ("requirement", "warning"), ("hash", "warning")],
)
def test_an_optional_module_is_an_error_if_its_library_is_or_was_installed(
    stage, evidence, severity
):
    name = {"requirement": "libcublas.so.11", "hash": HASHED}.get(evidence, "libleaf.so.1")
    members = modules(3) | (under("app/lib", LEAF) if evidence in ("provider", "record") else {})
    site = stage.site(
        stage.app(Module("_ext", needs=[name]), members, requires=["nvidia-cublas-cu11"])
    )
    if evidence == "record":
        shutil.rmtree(site / "app/lib")
    run_in(site).failed(name)
    assert severity_of(stage, site, name) == severity


@pytest.mark.parametrize("marker", ["extra == 'gpu'", "sys_platform == 'win32'"])
def test_a_requirement_that_does_not_apply_is_not_missing(stage, marker):
    site = stage.site(
        stage.app(ext(CUBLAS), modules(3), requires=[f"nvidia-cublas-cu11; {marker}"])
    )
    assert severity_of(stage, site, "libcublas.so.11") == "warning"


def test_an_unrelated_distribution_is_only_mentioned(stage):
    site = stage.site(
        stage.app(ext(LEAF), modules(3)), stage.wheel("stranger", under("stranger", LEAF))
    )
    before = snapshot(site)
    finding = only(stage.wheelfix("--json", site, expect=0), library="libleaf.so.1")
    assert (finding["severity"], snapshot(site)) == ("warning", before)
    assert "stranger" in finding["message"]


def test_an_installed_wheel_that_the_catalog_knows_provides_without_being_required(stage):
    site = stage.site(stage.app(ext(CUBLAS), modules(3)), stage.cublas())
    assert severity_of(stage, site, "libcublas.so.11") == "error"
    report = stage.wheelfix("--json", site, expect=0)
    assert unfixed(report) == {("undeclared-requirement", "libcublas.so.11")}
    assert run_in(site).succeeded() == "40"


@pytest.mark.parametrize(("place", "severity"), [(".data/scripts", "error"), ("app", "warning")])
def test_a_program_is_an_entry_point_only_in_bin(stage, place, severity):
    wheel = stage.app(ext(), {f"{place}/tool": Program(needs=[LEAF]), **under("app/lib", LEAF)})
    prefix = stage.install(wheel, split=False).prefix
    run_isolated(next(prefix.rglob("tool"))).failed(NOT_FOUND)
    assert severity_of(stage, prefix, "libleaf.so.1") == severity
    assert severity_of(stage, wheel, "libleaf.so.1") == "error"


@pytest.mark.parametrize("name", [ABSENT, HASHED, "libleaf.so.1"])
def test_a_library_that_no_entry_point_reaches_is_a_warning_at_most_until_it_is_named(stage, name):
    members = {
        "app/libplugin.so": Library(needs=[name]),
        "app/lib/libleaf.so.1": replace(LEAF, value=3),
    }
    site = stage.site(stage.app(ext(), members))
    run_in(site, open_by_path("app/libplugin.so")).failed(name)
    assert severity_of(stage, site, name) == ("warning" if name == LEAF.soname else "note")
    assert severity_of(stage, site / "app/libplugin.so", name) == "error"


def test_a_library_that_is_only_named_like_a_module_is_none(stage):
    members = {"app/libhelper.abi3.so": Module("other", needs=[HASHED])}
    assert severity_of(stage, stage.site(stage.app(ext(), members)), HASHED) == "note"


@pytest.mark.parametrize(
    ("needs", "sibling", "severity"),
    [
        (ABSENT, None, "error"),
        (ABSENT, "libfine.so", "warning"),
        (ABSENT, "libfine-0123abcd.so", "error"),
    ],
)
def test_the_libraries_that_python_names_count_where_there_is_no_module(
    stage, needs, sibling, severity
):
    loads = "".join(f"    ctypes.CDLL(HERE + '/{name}')\n" for name in ("libmain.so", "libfine.so"))
    members = {
        "app/__init__.py": f"def start():\n{loads}",
        "app/libmain.so": Library(needs=[needs]),
    }
    members |= {f"app/{sibling}": LEAF} if sibling else {}
    assert severity_of(stage, stage.site(stage.wheel("app", members)), needs) == severity


@pytest.mark.parametrize(("how", "severity"), [("opens", "error"), ("needs", "warning")])
def test_opening_cudart_in_vain_is_an_error_while_some_runtime_is_installed(stage, how, severity):
    library = (
        frameworks.xla("libxla.so")
        if how == "opens"
        else Library("libxla.so", needs=["libcudart.so.12"])
    )
    site = stage.site(
        stage.app(ext(), under("app", library)), *frameworks.toolkit(stage, 11, "cuda_runtime")
    )
    run_in(site, open_by_path("app/libxla.so")).failed("libcudart.so.12")
    assert severity_of(stage, site, "libcudart.so.12") == severity


def test_a_wheel_that_opens_cudart_and_asks_for_none_has_no_error(stage):
    stage.check(stage.app(ext(), under("app", frameworks.xla("libxla.so"))), expect=0)


def test_a_module_that_fails_vouches_for_nothing(stage):
    site = torch_and_torchvision(stage, torch_needs=[ABSENT])
    assert severity_of(stage, site, "libleaf.so.1") == "error"


def test_a_module_that_is_not_imported_vouches_for_nothing(stage):
    assert (
        severity_of(stage, torch_and_torchvision(stage, imports=False), "libleaf.so.1") == "error"
    )


def test_a_module_vouches_by_soname_too(stage):
    core = Module("_core", needs=["libleaf.so.1.2"], runpath="$ORIGIN")
    members = {"app/__init__.py": "import app._core", "app/_core.so": core}
    site = stage.site(stage.app(ext(LEAF), members | {"app/libleaf.so.1.2": LEAF}))
    assert run_in(site, IMPORT).succeeded() == "2"
    assert severity_of(stage, site, "libleaf.so.1") == "note"


def test_no_module_vouches_for_a_program(stage):
    members = {"app/tool": Program(needs=[LEAF]), **under("app", LEAF)}
    site = stage.site(stage.app(ext(LEAF, runpath="$ORIGIN"), members))
    assert severity_of(stage, site, "libleaf.so.1") == "warning"


def test_a_note_leads_to_no_edit(stage):
    site = torch_and_torchvision(stage)
    before = snapshot(site)
    stage.wheelfix(site, expect=0)
    assert snapshot(site) == before


def test_a_file_outside_site_packages_is_edited_only_by_force(stage):
    libraries = under(".data/data/lib", Library("libtop.so", needs=[LEAF]), LEAF)
    plain = stage.install(stage.wheel("tbb", libraries, purelib=True), split=False)
    code = open_by_path(str(plain.prefix / "lib/libtop.so"))
    before = snapshot(plain.prefix)
    stage.wheelfix(plain.prefix)
    assert snapshot(plain.prefix) == before
    plain.run(code).failed(NOT_FOUND)
    stage.wheelfix("--force", plain.prefix, expect=0)
    plain.run(code).succeeded()


@pytest.mark.parametrize("with_variable", [False, True])
def test_a_host_copy_does_not_change_the_plan(stage, with_variable):
    site = stage.site(stage.app(ext(CUBLAS), requires=["nvidia-cublas-cu11"]), stage.cublas())
    env = library_path(stage, replace(CUBLAS, value=9)) if with_variable else {}
    (change,) = stage.wheelfix("--json", site, expect=0, env=env).changes(kind="search-path")
    assert change["new"] == "$ORIGIN/../nvidia/cublas/lib"
    assert run_in(site).succeeded() == "40"


def test_a_library_that_ld_library_path_alone_supplies_is_fine(stage):
    site, env = stage.site(stage.app(ext(LEAF))), library_path(stage, LEAF)
    assert run_in(site, env=env).succeeded() == "2"
    assert stage.check(site, expect=0, env=env).findings() == []


def test_a_healthy_environment_costs_a_few_lines_and_gets_no_edit(stage, wheelfix):
    plugins = {
        f"app/plugins/lib{n}.so": Library(needs=[f"libhost{n}.so.1"], rpath=f"/build/{n}")
        for n in range(20)
    }
    site = stage.site(stage.app(ext(), plugins))
    before = snapshot(site)
    assert len(wheelfix("check", site, expect=0).stdout.splitlines()) <= 12
    wheelfix(site, expect=0)
    assert snapshot(site) == before


def test_a_hundred_files_that_miss_one_library_are_one_finding(stage, wheelfix):
    site = stage.site(stage.wheel("app", modules(0, failing=100)))
    assert len(only(stage.check(site, expect=1))["files"]) == 100
    text = wheelfix("check", site, expect=1).stdout
    assert text.count(ABSENT) == 1 and len(text.splitlines()) <= 6


def test_a_repair_ends_with_the_report_on_what_is_left(stage, wheelfix):
    module = Module("_ext", needs=[LEAF, "libgone-0123abcd.so"])
    site = stage.site(stage.app(module, under("app/lib", LEAF)))
    report = wheelfix("--json", site, expect=1)
    assert only(report, library="libleaf.so.1")["fixed"]
    assert report.findings(fixed=False) == stage.check(site, expect=1).findings() != []
