"""The wheel that a repair writes: its members, its name and its place."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from fixtures.binaries import Module, Program
from fixtures.loader import run
from fixtures.tree import differences, snapshot
from fixtures.wheels import NATIVE_TAG, read_members
from tests.e2e.repaired_wheels import WHEEL, only_alias
from tests.e2e.stage import CUBLAS, EXT, LEAF, dynamic, ext, under, unfixed

# The archive


def compressed_members(wheel: Path) -> list[tuple]:
    data = wheel.read_bytes()
    rows = []
    with zipfile.ZipFile(wheel) as archive:
        for info in archive.infolist():
            at = info.header_offset
            lengths = (int.from_bytes(data[at + n : at + n + 2], "little") for n in (26, 28))
            start = at + 30 + sum(lengths)
            stream = data[start : start + info.compress_size]
            rows.append((info.filename, info.external_attr, info.date_time, stream))
    return rows


def test_unchanged_members_keep_their_order_modes_times_and_compressed_bytes(stage):
    text = "".join(f"line {number * number}\n" for number in range(5000))
    members = {"app/__init__.py": "#", "z.txt": text, "app/tool": Program(), "a.txt": text}
    wheel = stage.cublas_user(members, level=1)
    repaired = stage.repaired(wheel)
    before, after = compressed_members(wheel), compressed_members(repaired)
    assert [row[:3] for row in after if "RECORD" not in row[0]] == [row[:3] for row in before[:-1]]
    assert [row[0] for row in after if row not in before] == [EXT, "app-1.0.dist-info/RECORD"]
    run(["unzip", "-tq", repaired]).succeeded()


def test_the_bytes_do_not_depend_on_the_clock_the_umask_or_the_inputs_place(
    stage, wheelfix, eventful
):
    expected = stage.repaired(eventful).read_bytes()
    copy = Path(shutil.copy(eventful, stage.folder))
    os.utime(copy, (0, 0))
    command = [wheelfix.program, "-j", "5", copy.name]
    subprocess.run(command, cwd=stage.folder, env={"TZ": "XXX-13"}, umask=0o077, check=True)
    output = stage.folder / "wheelhouse" / copy.name
    assert output.read_bytes() == expected
    with zipfile.ZipFile(output) as archive:
        assert max(info.date_time for info in archive.infolist()) == (2024, 1, 2, 3, 4, 6)


def test_source_date_epoch_dates_a_new_member(stage, eventful):
    report = stage.repair(eventful, env={"SOURCE_DATE_EPOCH": "1000000000", "TZ": "XXX-13"})
    with zipfile.ZipFile(report.outputs[0]) as archive:
        assert archive.getinfo(only_alias(report)).date_time == (2001, 9, 9, 1, 46, 40)
        assert archive.getinfo("app/__init__.py").date_time == (2024, 1, 2, 3, 4, 6)


# The output


def test_the_output_goes_to_wheelhouse_and_the_input_stays(stage, wheelfix, tmp_path):
    wheel = stage.cublas_user()
    before = snapshot(tmp_path)
    report = wheelfix(wheel, expect=0)
    assert differences(before, snapshot(tmp_path)) == ["wheelhouse", f"wheelhouse/{wheel.name}"]
    assert f"wheelhouse/{wheel.name}" in report.stdout


def test_a_wheel_comes_out_although_an_error_remains(stage):
    module = Module("_ext", needs=[LEAF, "libgone-0123abcd.so.1"])
    report = stage.repair(stage.app(module, under("app/lib", LEAF)), expect=1)
    assert report.target["status"] == "repaired"
    assert dynamic(report.outputs[0], EXT).entries == ["$ORIGIN/lib"]


def test_a_valid_name_is_kept_although_wheel_gives_other_tags(stage):
    wheel = stage.cublas_user()
    renamed = wheel.rename(str(wheel).replace("-linux_", "-manylinux1_"))
    repaired = stage.repaired(renamed)
    assert repaired.name == renamed.name
    assert read_members(repaired)[WHEEL] == read_members(renamed)[WHEEL]


@pytest.mark.parametrize("tag", [NATIVE_TAG, "py2.py3-none-manylinux1_x86_64.manylinux_2_5_x86_64"])
def test_a_name_without_tags_takes_them_from_wheel(stage, tag):
    wheel = stage.cublas_user(tag=tag)
    assert stage.repaired(wheel.rename(wheel.with_name("app-1.0.whl"))).name == wheel.name


@pytest.mark.parametrize("spelling", ["{}", "./{}/", "link"])
def test_an_explicit_w_replaces_the_input_without_writing_into_it(stage, wheelfix, spelling):
    wheel = stage.cublas_user()
    original, expected = wheel.read_bytes(), stage.repaired(wheel).read_bytes()
    os.link(wheel, stage.folder / "other name")
    (stage.folder / "link").symlink_to(wheel.parent)
    wheelfix("-w", spelling.format(wheel.parent.name), wheel, expect=0)
    assert (list(wheel.parent.iterdir()), wheel.read_bytes()) == ([wheel], expected)
    assert (stage.folder / "other name").read_bytes() == original


@pytest.mark.parametrize("healthy", [False, True], ids=["repaired", "unchanged"])
def test_an_input_stays_beside_an_output_of_another_name(stage, wheelfix, healthy):
    wheel = stage.app(ext()) if healthy else stage.cublas_user()
    short = wheel.rename(wheel.with_name("app-1.0.whl"))
    original = short.read_bytes()
    wheelfix("-w", wheel.parent, short, expect=0)
    wheelfix("-w", wheel.parent, "--build-tag", "3", wheel, expect=0)
    tagged = wheel.with_name(f"app-1.0-3-{NATIVE_TAG}.whl")
    assert set(wheel.parent.iterdir()) == {short, wheel, tagged}
    assert short.read_bytes() == original


def test_an_old_output_is_replaced_and_a_missing_folder_is_made(stage, wheelfix, tmp_path):
    wheel = stage.cublas_user()
    (output,) = wheelfix.repair("-w", "a/b/c", wheel)
    expected = output.read_bytes()
    output.write_text("left from last time")
    assert wheelfix.repair("--wheel-dir", "a/b/c", wheel) == [tmp_path / "a/b/c" / wheel.name]
    assert output.read_bytes() == expected


def refusal(stage, *arguments) -> str:
    """Standard error of a run that is a usage error, with and without --dry-run."""
    before = snapshot(stage.folder)
    dry, wet = (stage.wheelfix(*option, *arguments, expect=2) for option in (["-n"], []))
    assert differences(before, snapshot(stage.folder)) == []
    assert (dry.stderr, wet.stdout) == (wet.stderr, "")
    return wet.stderr


@pytest.mark.parametrize("named", ["wheel", "folder", "link"])
def test_an_input_in_wheelhouse_needs_an_explicit_w(stage, tmp_path, named):
    wheel = stage.cublas_user()
    inside = wheel.parent.rename(tmp_path / "wheelhouse") / wheel.name
    (tmp_path / wheel.name).symlink_to(inside)
    argument = {"wheel": inside, "folder": "wheelhouse", "link": wheel.name}[named]
    assert "-w wheelhouse" in refusal(stage, stage.cublas(), argument)


def test_two_inputs_with_one_output_name_are_refused(stage):
    first, second = stage.cublas_user(), stage.app(ext())
    short = second.rename(second.with_name("app-1.0.whl"))
    message = refusal(stage, stage.cublas(), first, short)
    assert str(first) in message and str(short) in message


def test_an_output_may_not_land_on_another_input(stage):
    given, wheel = stage.app(ext()), stage.cublas_user()
    assert str(given) in refusal(stage, "-w", given.parent, "--with", given, wheel)


def test_w_with_an_installed_target_is_refused(stage):
    wheel = stage.cublas_user()
    assert "-w" in refusal(stage, "-w", "out", wheel, stage.site(wheel))


def test_a_file_in_place_of_the_output_folder_is_a_failed_write(stage, wheelfix, tmp_path):
    wheel = stage.cublas_user()
    (tmp_path / "out").write_text("mine")
    for options in ([], ["--dry-run"]):
        assert "out" in wheelfix(*options, "-w", "out", wheel, expect=2).stderr
    assert (tmp_path / "out").read_text() == "mine"


# --dry-run


@pytest.mark.parametrize(
    ("needs", "options", "code", "status"),
    [
        ([], [], 0, "unchanged"),
        ([CUBLAS, "libcuda.so"], [], 0, "would-repair"),
        ([CUBLAS], ["--strict"], 1, "would-repair"),
        ([CUBLAS, "libgone-0123abcd.so.1"], [], 1, "would-repair"),
    ],
)
def test_a_dry_run_writes_nothing_and_foresees_the_repair(
    stage, wheelfix, tmp_path, needs, options, code, status
):
    wheel = stage.app(Module("_ext", needs=needs))
    before = snapshot(tmp_path)
    dry = wheelfix("--json", "--dry-run", *options, wheel, expect=code)
    text = wheelfix("-n", "-w", wheel.parent, "--build-tag", "1", *options, wheel, expect=code)
    assert differences(before, snapshot(tmp_path)) == []
    assert dry.target["status"] == status
    assert all(change["file"] in text.stdout for change in dry.changes())

    wet = wheelfix("--json", *options, wheel, expect=code)
    assert dry.changes() == wet.changes()
    assert unfixed(dry) >= unfixed(wet)


def test_a_dry_run_meets_the_damage_that_a_repair_would(stage, wheelfix):
    wheel = stage.cublas_user({"app/data.txt": "precious"}, compression=zipfile.ZIP_STORED)
    wheel.write_bytes(wheel.read_bytes().replace(b"precious", b"precioux"))
    for options in (["--dry-run"], []):
        assert "app/data.txt" in wheelfix(*options, wheel, expect=2).stderr
