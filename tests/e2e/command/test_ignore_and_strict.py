"""The options that change what a finding does to the exit status."""

from pathlib import Path

import pytest

from fixtures.binaries import Module
from tests.e2e.finding_parts import ABSENT, CODES
from tests.e2e.stage import LEAF, ext, under


@pytest.fixture
def two_failures(stage) -> Path:
    members = {"app/a/_ext.so": ext(LEAF), "app/b/_ext.so": ext(LEAF), **under("app/lib", LEAF)}
    return stage.wheel("app", members)


@pytest.mark.parametrize(
    ("ignored", "left"),
    [
        (["off-path"], []),
        (["off-path:app/a/*"], ["app/b/_ext.so"]),
        (["off-path:app/a/*", "off-path:*/b/_ext.so"], []),
        (["off-path:_ext.so"], []),
        (["missing-library", "off-path:other/*"], ["app/a/_ext.so", "app/b/_ext.so"]),
    ],
)
def test_ignore_drops_a_finding_with_its_exit_status_and_its_repair(
    stage, two_failures, ignored, left
):
    options = [f"--ignore={value}" for value in ignored]
    report = stage.check(*options, two_failures, expect=1 if left else 0)
    assert [file for finding in report.findings() for file in finding["files"]] == left
    assert [change["file"] for change in stage.repair(two_failures, *options).changes()] == left


def test_every_code_can_be_ignored(stage, two_failures):
    options = [f"--ignore={code}" for code in CODES]
    assert stage.check("--strict", *options, two_failures, expect=0).findings() == []


def test_strict_fails_on_a_warning_that_is_left_and_still_writes_the_wheel(stage):
    stage.repair(stage.app(ext(), purelib=True), "--strict")
    wheel = stage.app(Module("_ext", needs=[ABSENT]))
    stage.check(wheel, expect=0)
    stage.check("--strict", wheel, expect=1)
    stage.check("--strict", "--ignore", "missing-library", wheel, expect=0)
    assert stage.repaired(wheel, "--strict", expect=1).is_file()
