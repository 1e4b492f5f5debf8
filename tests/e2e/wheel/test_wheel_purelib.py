"""When a wheel repair changes Root-Is-Purelib, and what that does to its neighbours."""

from dataclasses import replace

import pytest

from fixtures.binaries import Program
from fixtures.environment import INSTALLERS
from fixtures.wheels import PY3_TAG, read_members
from tests.e2e.repaired_wheels import CURAND
from tests.e2e.stage import (
    CUBLAS_FOLDER,
    EXT,
    IMPORT,
    LEAF,
    TO_CUBLAS,
    changed_members,
    dynamic,
    ext,
    only,
    twin,
    under,
    unfixed,
)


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
