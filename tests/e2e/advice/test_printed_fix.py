"""The fix that a finding prints runs as it is, and works."""

import re

import pytest

from fixtures.loader import run
from tests.e2e.stage import CUBLAS, EXT, dynamic, ext, only, run_in


def run_as_printed(wheelfix, fix: str) -> None:
    run(["/bin/sh", "-c", fix], {"PATH": wheelfix.program.parent}, cwd=wheelfix.cwd).succeeded()


@pytest.mark.parametrize("name", ["it's a (site) & more", "-n", "undo"])
def test_the_printed_fix_runs_as_it_is(stage, wheelfix, tmp_path, curable, name):
    site = stage.site(curable).rename(tmp_path / name)
    fix = only(stage.check("--", name, expect=1))["fix"]
    assert fix in wheelfix("check", "--", name, expect=1).stdout
    run_as_printed(wheelfix, fix)
    assert run_in(site).succeeded() == "2"


@pytest.mark.parametrize("entry", ["", "lib", "/build [1]/*", "*"])
def test_the_printed_fix_drops_those_entries_and_no_other(stage, wheelfix, tmp_path, entry):
    wheel = stage.app(ext(runpath=f"$ORIGIN:{entry}:/other:$ORIGIN/build 1/lib"))
    findings = stage.check(wheel, expect=0).findings()
    (fix,) = {finding["fix"] for finding in findings}
    run_as_printed(wheelfix, fix)
    assert dynamic(tmp_path / "wheelhouse" / wheel.name, EXT).entries == [
        "$ORIGIN",
        "$ORIGIN/build 1/lib",
    ]


def test_the_fix_for_a_wheel_in_the_wheelhouse_is_accepted(stage, wheelfix, tmp_path):
    stage.wheelfix(stage.app(ext(runpath="$ORIGIN:")), expect=0)
    (wheel,) = (tmp_path / "wheelhouse").iterdir()
    run_as_printed(wheelfix, only(stage.check(wheel, expect=0))["fix"])
    assert dynamic(wheel, EXT).entries == ["$ORIGIN"]


def test_the_printed_fix_cures_a_target_folder(stage, wheelfix, plain_env):
    site = stage.site(stage.app(ext(CUBLAS), requires=["nvidia-cublas-cu11"]))
    run_in(site).failed("libcublas.so.11")
    run([plain_env.python, "-m", "ensurepip"]).succeeded()
    fix = only(stage.check(site, expect=1), code="not-installed")["fix"]

    variables = {
        "PATH": f"{plain_env.python.parent}:{wheelfix.program.parent}",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": stage.cublas().parent,
    }
    run(["/bin/sh", "-c", fix], variables).succeeded()

    assert run_in(site).succeeded() == "40"
    stage.check(site, expect=0)


def test_a_fix_that_clears_the_stack_names_the_risk(stage, wheelfix):
    wheel = stage.app(ext(runpath="lib", flags=["-Wl,-z,execstack"]))
    text = wheelfix("check", wheel, expect=0).stdout
    assert len(re.findall("fix .*--clear-execstack.*\n +beware .*trampolines", text)) == 1, text
    assert "the command above" in text
