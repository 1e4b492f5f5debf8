"""What a report holds, as text and as JSON."""

import os
import re

import pytest

from fixtures.binaries import Library, Module
from fixtures.command import ROOT
from fixtures.loader import run
from fixtures.tree import snapshot, write_tree
from tests.e2e import frameworks
from tests.e2e.samples import HASHED
from tests.e2e.stage import CUBLAS, EXT, LEAF, ext, only, run_in, under

# JSON


TEXT_OR_NULL = (str, type(None))
TARGET = {
    "path": str,
    "type": str,
    "status": str,
    "output": TEXT_OR_NULL,
    "error": TEXT_OR_NULL,
    "findings": list,
    "changes": list,
}
FINDING = {
    "code": str,
    "severity": str,
    "library": str,
    "files": list,
    "message": str,
    "fix": str,
    "fixed": bool,
}
CHANGE = {"kind": str, "file": str, "old": TEXT_OR_NULL, "new": str}


def assert_shape(item: dict, shape: dict) -> None:
    assert [key for key, kind in shape.items() if not isinstance(item[key], kind)] == [], item


def test_the_shape_of_json(stage, wheelfix, healthy, hopeless, damaged, curable):
    module = Module("_ext", needs=["libleaf.so"], runpath="$ORIGIN", flags=["-Wl,-z,execstack"])
    members = {"every/_ext.so": module, **under("every", LEAF), ".dist-info/RECORD": ""}
    every = stage.wheel("every", members, purelib=True)
    site = stage.site(curable)
    report = wheelfix(
        "--json", "--clear-execstack", healthy, hopeless, damaged, every, site, expect=2
    )
    undone = wheelfix("undo", "--json", site, expect=0)

    assert report.json["schema"] == 1
    assert report.json["version"] == (ROOT / "VERSION").read_text().strip()
    everything = [*report.json["targets"], undone.target]
    assert [(target["status"], target["output"] is not None) for target in everything] == [
        ("unchanged", True),
        ("unchanged", True),
        ("failed", False),
        ("repaired", True),
        ("repaired", False),
        ("restored", False),
    ]
    for target in everything:
        assert_shape(target, TARGET)
        assert "resolved" not in target
    for finding in report.findings():
        assert_shape(finding, FINDING)
    for change in report.changes() + undone.changes():
        assert_shape(change, CHANGE)
    assert {finding["severity"] for finding in report.findings()} == {"error", "warning", "note"}
    kinds = {change["kind"] for change in report.changes()}
    assert kinds == {"search-path", "alias", "purelib", "execstack", "record"}


def test_files_are_relative_to_the_target_and_a_change_tells_old_and_new(stage):
    wheel = stage.app(ext(LEAF, runpath="$ORIGIN"), under("app/lib", LEAF))
    for target in (wheel, stage.site(wheel)):
        report = stage.wheelfix("--json", target, expect=0)
        assert only(report, fixed=True)["files"] == [EXT]
        (change,) = report.changes(kind="search-path")
        assert (change["file"], change["old"], change["new"]) == (
            EXT,
            "$ORIGIN",
            "$ORIGIN:$ORIGIN/lib",
        )


# --tree


def test_the_tree_tells_how_each_library_was_found(stage, wheelfix, tmp_path):
    outer = Library("libouter.so")
    mid = Library("libmid.so", needs=[LEAF, outer, "libm.so.6", HASHED], runpath="$ORIGIN/deep")
    members = {**under("app", mid), **under("app/deep", LEAF)}
    site = stage.site(stage.app(Module("_ext", needs=[mid, outer], rpath="$ORIGIN"), members))
    env = {"LD_LIBRARY_PATH": write_tree(tmp_path / "outside", under(".", outer))}
    resolved = stage.check("--tree", site, expect=1, env=env).target["resolved"]
    rows = {(row["needed_by"], row["name"]): (row["path"], row["via"]) for row in resolved}

    assert rows[EXT, "libmid.so"] == (str(site / "app/libmid.so"), "rpath")
    assert rows[EXT, "libouter.so"] == (str(tmp_path / "outside/libouter.so"), "environment")
    assert rows["app/libmid.so", "libouter.so"] == (str(tmp_path / "outside/libouter.so"), "loaded")
    assert rows["app/libmid.so", "libleaf.so.1"] == (str(site / "app/deep/libleaf.so.1"), "runpath")
    assert rows["app/libmid.so", HASHED][0] is None
    path, via = rows["app/libmid.so", "libm.so.6"]
    (listed,) = re.findall(r"libm.so.6 => (\S+)", run(["ldd", site / EXT]).stdout)
    assert via in ("cache", "default") and os.path.samefile(path, listed)

    text = wheelfix("check", "--tree", site, expect=1, env=env).stdout
    assert re.search(
        rf"^{EXT}\n  libmid.so => .*\(rpath\)\n    libleaf.so.1 => .*\(runpath\)\n",
        text,
        re.MULTILINE,
    )
    assert f"    {HASHED} => not found\n" in text


def test_the_tree_of_a_wheel_follows_its_requirements(stage):
    resolved = stage.check("--tree", stage.cublas_user(), expect=1).target["resolved"]
    (row,) = [row for row in resolved if row["name"] == "libcublas.so.11"]
    assert (row["path"], row["via"]) == ("nvidia/cublas/lib/libcublas.so.11", "rpath")


def test_the_tree_of_libraries_that_need_each_other_ends(stage):
    first = Library("liba.so", needs=["libb.so"], runpath="$ORIGIN")
    second = Library("libb.so", needs=["liba.so", "libb.so"], runpath="$ORIGIN")
    site = stage.site(stage.app(ext(first, runpath="$ORIGIN"), under("app", first, second)))
    run_in(site).succeeded()
    resolved = stage.check("--tree", site, expect=0).target["resolved"]
    assert [row["via"] for row in resolved if row["needed_by"] == "app/libb.so"][:2] == [
        "loaded"
    ] * 2


# -q and -v


def test_quiet_prints_errors_only(wheelfix, curable, hopeless):
    assert wheelfix("-q", curable, expect=0).text == ""
    for command in ("check", "repair"):
        text = wheelfix(command, "--quiet", hopeless, expect=1).stdout
        assert HASHED in text and "libabsent" not in text and "libcuda" not in text


def test_quiet_and_strict_do_not_fail_in_silence(stage, wheelfix):
    wheel = stage.app(Module("_ext", needs=["libabsent.so.1"]))
    assert wheelfix("check", "-q", wheel, expect=0).text == ""
    assert "libabsent.so.1" in wheelfix("check", "-q", "--strict", wheel, expect=1).stdout


@pytest.mark.parametrize(("command", "code"), [("check", 1), ("repair", 0)])
def test_verbose_names_every_file_that_the_summary_counts(stage, wheelfix, command, code):
    names = [f"app/part{number:02}/_ext.so" for number in range(30)]
    wheel = stage.wheel("app", {**dict.fromkeys(names, ext(LEAF)), **under("app/lib", LEAF)})
    brief, full = (wheelfix(command, *words, wheel, expect=code).stdout for words in ([], ["-v"]))
    assert len(brief.splitlines()) <= 15 and names[-1] not in brief and "more" in brief
    assert [name for name in names if name not in full] == []


def test_each_of_several_wheels_is_named_above_its_findings(wheelfix, curable, hopeless):
    lines = wheelfix("check", curable, hopeless, expect=1).stdout.splitlines()
    for wheel, library in [(curable, "libleaf.so.1"), (hopeless, HASHED)]:
        assert lines[lines.index(f"{wheel}:") + 1].startswith(f"error: {library}")


# The same output everywhere


def test_the_output_does_not_depend_on_the_threads_or_the_locale(
    stage, wheelfix, tmp_path, hopeless
):
    folders = ("Zebra", "apple", "Äpfel", "_I", "i")
    many = {f"app/{folder}{n}/_ext.so": ext(LEAF, CUBLAS) for folder in folders for n in range(4)}
    wheels = [
        stage.wheel("app", many | under("app/lib", LEAF)),
        hopeless,
        *frameworks.torch_1_13(stage),
    ]
    site = stage.site(*wheels)
    locales = tmp_path / "locales"
    locales.mkdir()
    # In Turkish the capital of i is not I. Its definition comes with Debian's `locales` package.
    definition = ["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", locales / "tr_TR"]
    turkish = (
        {"LOCPATH": locales, "LC_ALL": "tr_TR"}
        if run(definition).code == 0
        else {"LC_ALL": "POSIX"}
    )

    def results(jobs: str, env: dict) -> list:
        commands = (
            ["-v", *wheels],
            ["--json", *wheels],
            ["check", "-v", "--tree", site],
            ["-nv", site],
        )
        texts = [wheelfix("-j", jobs, *words, expect=1, env=env).text for words in commands]
        return [*texts, snapshot(tmp_path / "wheelhouse")]

    expected = results("1", {"LC_ALL": "C"})
    assert results("2", {"LC_ALL": "C.UTF-8"}) == expected
    assert results("16", turkish) == expected
