"""Twins: the second entry that serves an environment whose lib and lib64 are separate."""

import re
from pathlib import Path

import pytest

from fixtures.binaries import Module, Program
from fixtures.environment import INSTALLERS
from fixtures.loader import run_isolated
from fixtures.wheels import PLATFORM, PY3_TAG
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
    dynamic,
    ext,
    twin,
    under,
)


def twin_pythons(wheel: Path, name: str = EXT) -> list[str]:
    return re.findall(r"/lib/([^/]+)/site-packages", ":".join(dynamic(wheel, name).entries))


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
    # PyPy imports no module that has the bare suffix.
    name = EXT.replace(".so", ".pypy39-pp73-x86_64-linux-gnu.so") if "pypy" in tag else EXT
    wheel = stage.wheel(
        "app",
        {name: ext(CUBLAS, rpath=TO_CUBLAS)},
        tag=f"{tag}-{PLATFORM}",
        metadata=metadata,
        requires=["nvidia-cublas-cu11"],
    )
    report = stage.repair(wheel, *(f"--python-version={version}" for version in options))
    assert sorted(twin_pythons(report.outputs[0], name)) == sorted(expected.split())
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
