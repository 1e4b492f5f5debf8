"""A run of --bundle gives a wheel that is ready for release, or leaves every file as it was."""

import fcntl
from dataclasses import replace

import pytest

from fixtures.binaries import Library, Program
from fixtures.tree import differences, snapshot, write_tree
from fixtures.wheels import read_members
from tests.e2e.release.machines import machine
from tests.e2e.stage import LEAF, ext, only, readelf

WRONG_LEAF = Library(LEAF.soname, exports=["other"])


def on_machine(stage, *libraries: Library) -> str:
    return f"--ldpaths={machine(stage, *libraries)}"


@pytest.mark.parametrize("into_own_folder", [False, True])
@pytest.mark.parametrize(
    ("libraries", "options"),
    [
        ([], []),
        ([WRONG_LEAF], []),
        ([replace(LEAF, flags=["-Wl,-z,execstack"])], ["--strict"]),
    ],
    ids=["no library", "another library", "a warning"],
)
def test_a_failed_run_keeps_the_input_and_the_last_release(
    stage, libraries, options, into_own_folder
):
    wheel = stage.app(ext(LEAF))
    words = ["--bundle", "-w", wheel.parent if into_own_folder else "wheelhouse", wheel]
    stage.wheelfix(*words, on_machine(stage, LEAF), expect=0)
    bad_machine = on_machine(stage, *libraries)
    before = snapshot(stage.folder)
    report = stage.wheelfix(*words, *options, "--quiet", bad_machine, expect=1)
    assert "nothing was written" in report.stdout
    assert differences(before, snapshot(stage.folder)) == []


def test_a_dropped_signature_counts_before_the_write(stage):
    wheel = stage.app(ext(), {"app-1.0.dist-info/RECORD.jws": "{}"})
    only(stage.withheld("--strict", wheel), code="signature-dropped")


def test_one_bad_wheel_does_not_hold_back_the_others(stage, healthy):
    report = stage.wheelfix("--bundle", "--json", stage.app(ext(LEAF)), healthy, expect=1)
    assert [target["status"] for target in report.json["targets"]] == ["withheld", "repaired"]
    assert [path.name[:7] for path in (stage.folder / "wheelhouse").iterdir()] == ["healthy"]


def test_the_input_stays_beside_its_release_which_a_second_run_replaces(stage):
    wheel = stage.app(ext())
    original = wheel.read_bytes()
    for _ in range(2):
        (output,) = stage.wheelfix.repair("--bundle", "--strip", "-w", wheel.parent, wheel)
        assert set(wheel.parent.iterdir()) == {wheel, output}
    assert wheel.read_bytes() == original


def test_strip_leaves_a_file_with_appended_data_alone(stage):
    tool = Program().compile() + b"PAYLOAD!" * 100
    report = stage.repair("--bundle", "--strip", "--strict", stage.app(ext(), {"app/tool": tool}))
    assert read_members(*report.outputs)["app/tool"] == tool
    assert only(report, code="unused-option")["files"] == ["app/tool"]
    assert ".symtab" not in readelf("--sections", *report.outputs, "app/_ext.so")


def test_what_a_killed_run_left_goes_and_what_a_live_one_holds_stays(stage):
    left = {".wheelfix-tmp-7-0": "killed", ".wheelfix-tmp-8-0": "live"}
    folders = [write_tree(stage.folder / name, left) for name in ("wheelhouse", "temporary")]
    with (
        open(folders[0] / ".wheelfix-tmp-8-0") as first,
        open(folders[1] / ".wheelfix-tmp-8-0") as second,
    ):
        for file in (first, second):
            fcntl.flock(file, fcntl.LOCK_EX)
        stage.wheelfix(
            "--bundle", "--strip", stage.app(ext()), env={"TMPDIR": folders[1]}, expect=0
        )
    for folder in folders:
        assert [path.read_text() for path in folder.glob(".*")] == ["live"]
