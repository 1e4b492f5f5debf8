"""A stack that no C file knows, added by rows alone, beside CUDA."""

from pathlib import Path

import pytest

from fixtures.binaries import Library
from fixtures.command import ROOT
from fixtures.tree import write_tree
from fixtures.wheels import PY3_TAG
from tests.e2e.stage import CUBLAS, IMPORT, NOT_FOUND, ext, only, run_in, under, unfixed

DRIVER = "libquarkdrv.so.1"
ROWS = {
    "stacks.tsv": [
        "stack quark Quark Acme",
        f"driver {DRIVER}",
        "mark qk",
        "major 3",
        "major 4",
    ],
    "roles.tsv": [f"{DRIVER} driver quark", "libquarkrt.so.* runtime+names-major quark"],
    "libraries.tsv": [
        "libquarkrt.so.3 quark:3 acme-runtime-qk3 acme/runtime/lib wheel",
        "libquarkrt.so.4 quark:4 acme-runtime-qk4 acme/runtime4/lib wheel",
        "libquarkfft.so.1 quark:3 acme-fft-qk3 acme/fft3/lib wheel",
        "libquarkfft.so.1 quark:4 acme-fft-qk4 acme/fft4/lib wheel",
    ],
}


@pytest.fixture
def env(tmp_path) -> dict[str, Path]:
    tables = {
        name: (ROOT / "patcher/catalog/data" / name).read_text()
        + "".join(row.replace(" ", "\t").replace("+", " ") + "\n" for row in rows)
        for name, rows in ROWS.items()
    }
    return {"WHEELFIX_CATALOG": write_tree(tmp_path / "catalog", tables)}


def runtime(major: int) -> Library:
    return Library(f"libquarkrt.so.{major}", exports=["quark"])


def fft(major: int) -> Library:
    """Both majors have one name."""
    return Library("libquarkfft.so.1", exports=["fft"], value=major)


def acme(stage, major: int) -> list[Path]:
    parts = {
        "runtime": under(f"acme/runtime{'' if major == 3 else major}/lib", runtime(major)),
        "fft": under(f"acme/fft{major}/lib", fft(major)),
    }
    return [
        stage.wheel(f"acme-{name}-qk{major}", members, tag=PY3_TAG, purelib=True)
        for name, members in parts.items()
    ]


@pytest.mark.parametrize("major", [3, 4])
def test_a_wheel_alone_is_led_to_both_stacks(stage, env, major):
    requires = [f"acme-runtime-qk{major}", f"acme-fft-qk{major}", "nvidia-cublas-cu11"]
    wheel = stage.app(ext(runtime(major), fft(major), CUBLAS), requires=requires)
    providers = [*acme(stage, 3), *acme(stage, 4), stage.cublas()]
    stage.load(wheel, *providers).failed(NOT_FOUND)
    stage.load(stage.repaired(wheel), *providers).failed(runtime(major).soname)

    report = stage.repair(wheel, env=env)

    assert unfixed(report) == set()
    assert stage.install(*report.outputs, *providers).run(IMPORT).succeeded() == str(40 + major)


@pytest.mark.parametrize("major", [3, 4])
def test_the_runtime_picks_between_two_installed_majors(stage, env, major):
    app = stage.app(ext(runtime(major), fft(major), CUBLAS))
    site = stage.site(app, *acme(stage, 3), *acme(stage, 4), stage.cublas())
    run_in(site).failed(NOT_FOUND)
    stage.wheelfix(site, expect=0, env=env)
    assert run_in(site).succeeded() == str(40 + major)


def test_another_major_is_explained_in_the_stacks_own_terms(stage, env):
    site = stage.site(stage.app(ext(runtime(4))), *acme(stage, 3), stage.cublas())
    run_in(site).failed(NOT_FOUND)
    finding = only(stage.check(site, expect=1, env=env), severity="error")
    assert (finding["code"], finding["library"]) == ("wrong-cuda-major", "libquarkrt.so.4")
    assert "Quark 3" in finding["message"]
    assert "acme-runtime-qk4" in finding["fix"]
    assert "CUDA" not in finding["message"] + finding["fix"]


def test_the_mark_in_a_name_says_which_major_to_install(stage, env):
    site = stage.site(stage.wheel("app-qk4", {"app/_ext.so": ext(fft(4))}))
    finding = only(stage.check(site, expect=1, env=env))
    assert finding["code"] == "not-installed"
    assert "acme-fft-qk4" in finding["fix"]
    assert "qk3" not in finding["fix"]


@pytest.mark.parametrize("where", ["wheel", "installed"])
def test_its_driver_is_left_to_the_host_and_its_stub_is_never_offered(stage, env, where):
    driver = Library(DRIVER)
    wheel = stage.app(ext(driver), under("app/lib", driver))
    report = stage.wheelfix("--json", wheel if where == "wheel" else stage.site(wheel), env=env)
    finding = only(report, code="no-driver")
    severity = "note" if where == "wheel" else "warning"
    assert (finding["library"], finding["severity"], report.changes()) == (DRIVER, severity, [])
    assert "NVIDIA" not in finding["message"] + finding["fix"]
