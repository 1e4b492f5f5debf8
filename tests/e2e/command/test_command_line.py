"""The command line as a contract: usage errors and exit statuses."""

import os
import re
import subprocess

import pytest

from fixtures.command import ROOT
from fixtures.tree import differences, snapshot
from tests.e2e.stage import EXT, LEAF, ext, run_in, under

# Usage errors


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("chekc site", "wheelfix check"),
        ("udno site", "wheelfix undo"),
        ("repiar site", "wheelfix repair"),
        ("site nowhere", "nowhere: No such file"),
        ("site --with nowhere", "nowhere: No such file"),
        ("site --python nowhere", "nowhere"),
        ("--dryrun site", "--dry-run?"),
        ("site --stirct", "--strict?"),
        ("--colour=never site", "--color?"),
        ("--dry site", "--dry"),
        ("-x site", "-x"),
        ("--ignore off-pth site", "off-path?"),
        ("site --exclude", "--exclude"),
        ("--json=yes site", "--json"),
        ("-j 0 site", "--jobs"),
        ("-j 2x site", "--jobs"),
        ("-j 99999999999999999999 site", "--jobs"),
        ("--color sometimes site", "always"),
        ("--path-tag both site", "runpath"),
        ("--python-version 311 site", "3.11"),
        ("--python-version 3.11/.. site", "3.11"),
        ("--alias liba.so site", "NAME=TARGET"),
        ("--alias ../liba.so=libleaf.so.1 site", "--alias"),
        ("--alias liba.so=liba.so site", "--alias"),
        ("--add-path _ext.so site", "GLOB=DIR"),
        ("--add-path _ext.so=/opt/lib site", "site-packages"),
        ("--add-path _ext.so=a:b site", "':'"),
        ("--add-path _ext.so=$LIB site", "'$'"),
        ("--build-tag fixed a.whl", "digit"),
        ("--build-tag 1-2 a.whl", "--build-tag"),
        ("--build-tag 1 site", "--build-tag"),
        ("--tree site", "--tree"),
        ("-w a.whl a.whl", "-w a.whl: not a folder"),
        ("--python site", "--python site: a folder"),
        ("check -w out a.whl", "--wheel-dir"),
        ("undo a.whl", "a.whl"),
        ("repair", "--help"),
        ("", "--help"),
    ],
)
def test_a_usage_error_says_what_is_wrong_and_changes_nothing(
    stage, tmp_path, curable, words, hint
):
    stage.site(curable).rename(tmp_path / "site")
    curable.rename(tmp_path / "a.whl")
    before = snapshot(tmp_path)
    report = stage.wheelfix(*words.split(), expect=2)
    assert (report.stdout, differences(before, snapshot(tmp_path))) == ("", [])
    assert hint in report.stderr


@pytest.mark.parametrize("word", ["nowhere.whl", "--frobnicate", "--ignore=frobnicate"])
def test_nothing_is_suggested_for_a_word_like_no_other(wheelfix, word):
    assert "did you mean" not in wheelfix(word, expect=2).stderr


def test_help_and_version(wheelfix):
    version = f"wheelfix {(ROOT / 'VERSION').read_text().strip()}\n"
    assert [wheelfix(word, expect=0).text for word in ("-V", "--version")] == [version, version]
    text = wheelfix("--help", expect=0).stdout
    assert wheelfix("check", "-h", expect=0).stdout == text
    assert max(len(line) for line in text.splitlines()) <= 80

    manual = (ROOT / "docs/commands.md").read_text()
    documented = re.findall(r"^\| `(?:-\w, )?(--[a-z-]+)", manual, re.MULTILINE)
    assert re.findall(r"^  (?:-\w,|   ) (--[a-z-]+)", text, re.MULTILINE) == documented != []


def test_a_build_tag_cannot_go_down(stage):
    first = stage.wheelfix("--build-tag", "10", "-w", "first", stage.app(ext()), "--json", expect=0)
    tagged = first.target["output"]
    refused = stage.wheelfix("--build-tag", "9", "-w", "second", tagged, expect=2)
    assert "build tag 10" in refused.stderr
    stage.wheelfix("--build-tag", "11", "-w", "second", tagged, expect=0)


# Exit status


@pytest.mark.parametrize(
    ("command", "names", "code"),
    [
        ("check", "healthy", 0),
        ("check", "healthy curable", 1),
        ("repair", "healthy curable", 0),
        ("repair", "hopeless curable", 1),
        ("repair", "hopeless damaged", 2),
        ("check", "damaged hopeless", 2),
    ],
)
def test_the_worst_target_decides_the_exit_status(request, wheelfix, command, names, code):
    wheels = [request.getfixturevalue(name) for name in names.split()]
    for options in ([], ["--json"], ["-q"]):
        report = wheelfix(command, *options, *wheels, expect=code)
        assert (report.stderr != "") == (code == 2)


def test_check_writes_nothing(stage, tmp_path, curable):
    site = stage.site(curable)
    before = snapshot(tmp_path)
    stage.check(curable, site, expect=1)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("position", [0, 1, 2])
def test_one_damaged_target_does_not_stop_the_others(stage, tmp_path, damaged, curable, position):
    site = stage.site(stage.wheel("other", {EXT: ext(LEAF), **under("app/lib", LEAF)}))
    arguments = [curable, site]
    arguments.insert(position, damaged)
    report = stage.wheelfix("--json", *arguments, expect=2)
    failed = report.json["targets"].pop(position)
    assert (failed["status"], failed["output"]) == ("failed", None)
    assert damaged.name in failed["error"] and failed["error"] in report.stderr
    assert [target["status"] for target in report.json["targets"]] == ["repaired", "repaired"]
    assert os.listdir(tmp_path / "wheelhouse") == [curable.name]
    assert run_in(site).succeeded() == "2"


def test_a_damaged_with_is_not_passed_over(stage, tmp_path, damaged, curable):
    assert damaged.name in stage.wheelfix("--with", damaged, curable, expect=2).stderr
    assert not (tmp_path / "wheelhouse").exists()


@pytest.mark.parametrize("option", ["--json", "-v"])
def test_a_report_that_cannot_be_written_is_a_failure(wheelfix, healthy, option):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [wheelfix.program, "check", option, healthy], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2 and b"standard output" in done.stderr
