"""The command line as a contract: targets, exit statuses, JSON, and what reaches the terminal."""

import contextlib
import fcntl
import json
import os
import pty
import re
import resource
import shutil
import struct
import subprocess
import termios
from pathlib import Path

import pytest

from fixtures.binaries import Library, Module
from fixtures.command import ROOT
from fixtures.loader import run
from fixtures.record import installed_record_problems
from fixtures.tree import differences, snapshot, write_tree
from fixtures.wheels import PY3_TAG
from tests.e2e import frameworks
from tests.e2e.stage import (
    CUBLAS,
    EXT,
    IMPORT,
    LEAF,
    NOT_FOUND,
    PYTHON,
    dynamic,
    ext,
    only,
    run_in,
    under,
    unfixed,
)

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
HASHED = "libgone-0123abcd.so.1"


@pytest.fixture
def healthy(stage) -> Path:
    return stage.wheel("healthy", {"healthy/_ext.so": ext()})


@pytest.fixture
def curable(stage) -> Path:
    return stage.app(ext(LEAF), under("app/lib", LEAF))


@pytest.fixture
def hopeless(stage) -> Path:
    """With an error, a warning and a note."""
    module = Module("_ext", needs=[HASHED, "libabsent.so.1", "libcuda.so.1"])
    return stage.wheel("hopeless", {"hopeless/_ext.so": module})


@pytest.fixture
def damaged(stage) -> Path:
    wheel = stage.wheel("damaged", {"damaged.py": ""})
    wheel.write_bytes(wheel.read_bytes()[:-30])
    return wheel


def targets(report) -> list[tuple[str, str]]:
    return [(target["type"], target["path"]) for target in report.json["targets"]]


# Targets


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["a-1.dist-info/METADATA"], [("site", "")]),
        (["a.egg-info/PKG-INFO"], [("site", "")]),
        (["a-1.egg-info"], [("site", "")]),
        (["a-1.dist-info/METADATA", "lib/python3.9/site-packages/x", "W"], [("site", "")]),
        (["lib/python3.9/site-packages/x", "W"], [("site", "/lib/python3.9/site-packages")]),
        (["local/lib/python3.9/dist-packages/x"], [("site", "/local/lib/python3.9/dist-packages")]),
        (
            ["lib/python3.13t/site-packages/x", "lib64/pypy3.9/site-packages/x"],
            [("site", "/lib/python3.13t/site-packages"), ("site", "/lib64/pypy3.9/site-packages")],
        ),
        (["W", "README"], [("wheel", "/W")]),
        (["deeper/W", "README"], [("folder", "")]),
        ([], [("folder", "")]),
    ],
)
def test_a_folder_is_the_first_kind_that_fits(stage, tmp_path, healthy, paths, expected):
    """W stands for a wheel."""
    (tmp_path / "t").mkdir()
    files = {re.sub("W$", healthy.name, path): healthy if path[-1] == "W" else "" for path in paths}
    write_tree(tmp_path / "t", files)
    report = stage.check("t", expect=0)
    assert targets(report) == [
        (kind, "t" + re.sub("W$", healthy.name, end)) for kind, end in expected
    ]


def test_files_are_known_by_their_contents(stage, tmp_path, healthy):
    write_tree(tmp_path, {"download": healthy, "program.bin": LEAF})
    report = stage.check("download", "program.bin", expect=0)
    assert targets(report) == [("wheel", "download"), ("file", "program.bin")]


def test_a_target_that_is_named_twice_counts_once(stage, tmp_path, curable):
    (tmp_path / "link.whl").symlink_to(curable)
    report = stage.wheelfix("--json", curable, curable.parent, "link.whl", expect=0)
    assert targets(report) == [("wheel", str(curable))]


def test_a_target_can_be_named_like_a_command_or_an_option(stage, tmp_path, curable):
    for name in ("check", "-n"):
        shutil.copytree(curable.parent, tmp_path / name)
    for words in (["check", "check"], ["check", "--", "-n"]):
        assert stage.wheelfix("--json", *words, expect=1).target["type"] == "wheel"
    assert stage.wheelfix("--json", "--", "check", expect=0).target["status"] == "repaired"


def test_a_wheel_and_an_environment_in_one_run(stage, curable):
    site = stage.site(curable)
    report = stage.wheelfix("--json", stage.cublas(), site, expect=0)
    assert [target["status"] for target in report.json["targets"]] == ["repaired", "repaired"]
    assert run_in(site).succeeded() == "2"


def test_python_gives_a_wheel_its_version(stage, plain_env):
    repaired = stage.repaired(stage.cublas_user(tag=PY3_TAG), "--python", str(plain_env.python))
    assert re.findall(r"python3[^/]*", ":".join(dynamic(repaired, EXT).entries)) == [PYTHON]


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
        ("check", "--help"),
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


# The printed fix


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


# The terminal


def on_terminal(
    wheelfix, *arguments, streams=("stdout", "stderr"), columns=80, **variables
) -> tuple[str, str]:
    """What a terminal that is given `streams` receives, and what the other stream does."""
    screen, seat = pty.openpty()
    fcntl.ioctl(seat, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    ends = {name: seat if name in streams else subprocess.PIPE for name in ("stdout", "stderr")}
    env = {"TERM": "xterm", **variables}
    with subprocess.Popen(
        [wheelfix.program, *arguments], cwd=wheelfix.cwd, env=env, **ends
    ) as process:
        os.close(seat)
        seen = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO
            while chunk := os.read(screen, 4096):
                seen += chunk
        piped = b"".join(filter(None, process.communicate()))
    os.close(screen)
    assert process.returncode in (0, 1, 2), seen
    return seen.decode().replace("\r\n", "\n"), piped.decode()


@pytest.mark.parametrize(
    ("options", "variables", "coloured"),
    [
        ([], {}, True),
        ([], {"NO_COLOR": "1"}, False),
        ([], {"NO_COLOR": ""}, True),
        ([], {"TERM": "dumb"}, False),
        (["--color", "never"], {}, False),
        (["--color", "always"], {"NO_COLOR": "1"}, True),
    ],
)
def test_colour_on_a_terminal(wheelfix, hopeless, options, variables, coloured):
    text, _ = on_terminal(wheelfix, "check", *options, hopeless, streams=["stdout"], **variables)
    assert bool(COLOUR.search(text)) == coloured
    assert COLOUR.sub("", text) == wheelfix("check", hopeless, expect=1).stdout


def test_a_pipe_gets_colour_only_on_request_and_json_never(wheelfix, hopeless):
    assert "\x1b" not in wheelfix("check", hopeless).text
    assert COLOUR.search(wheelfix("check", "--color=always", hopeless).stdout)
    text, _ = on_terminal(
        wheelfix, "check", "--json", "--color=always", hopeless, streams=["stdout"]
    )
    assert json.loads(text)["schema"] == 1


@pytest.mark.parametrize("columns", [40, 80])
def test_the_progress_bar_stays_on_one_line_of_standard_error_and_is_wiped(
    wheelfix, curable, columns
):
    bar, report = on_terminal(wheelfix, "--json", curable, streams=["stderr"], columns=columns)
    assert json.loads(report)["targets"][0]["status"] == "repaired"
    assert "100%" in bar and "\n" not in bar and bar.endswith("\r\x1b[K")
    assert max(len(line) for line in bar.replace("\x1b[K", "").split("\r")) < columns


def test_the_bar_is_gone_before_the_report_and_a_failure_appear(wheelfix, curable, damaged):
    text, _ = on_terminal(wheelfix, curable, damaged, NO_COLOR="1")
    assert text.rpartition("\r\x1b[K")[2] == wheelfix(curable, damaged, expect=2).text


def test_no_bar_when_quiet_or_dumb_or_piped(wheelfix, curable):
    assert on_terminal(wheelfix, "-q", curable, streams=["stderr"])[0] == ""
    assert on_terminal(wheelfix, curable, streams=["stderr"], TERM="dumb")[0] == ""
    assert on_terminal(wheelfix, curable, streams=["stdout"])[1] == ""


# Names from input stay text

ODD_NAMES = {
    "escape": "a\x1b[2Jb",
    "newline": "a\nerror, b",
    "return-and-bell": "a\r\x07\x7fb",
    "c1-control": "a\x9b2Jb",
    "right-to-left": "a\u202eb",
    "not-utf-8": os.fsdecode(b"a\xff\xc3b"),
    "overlong-and-surrogate": os.fsdecode(b"a\xc0\x9b\xed\xa0\x80b"),
    "format": 'a%s%n\\"b',
}
UNPRINTABLE = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202e\ud800-\udfff]")


def assert_printable(text: str, name: str) -> None:
    assert not UNPRINTABLE.search(text), ascii(text)
    assert (name in text) == name.isprintable(), ascii(text)


def needing(name: str) -> bytes:
    """A module that needs `name` and has it in its search path, whatever a linker would accept."""
    blank = "x" * len(os.fsencode(name))
    module = Module("_ext", needs=[f"lib{blank}.so", LEAF], runpath=f"/{blank}").compile()
    for form in ("lib{}.so", "/{}\0"):
        module = module.replace(form.format(blank).encode(), os.fsencode(form.format(name)))
    return module


@pytest.mark.parametrize("name", ODD_NAMES.values(), ids=ODD_NAMES)
def test_odd_names_of_libraries_files_and_targets(stage, wheelfix, tmp_path, name):
    files = {f"{name}/_ext.so": needing(name), **under(f"{name}/lib", LEAF)}
    site = write_tree(tmp_path / f"site {name}", {**files, "a-1.dist-info/METADATA": "Name: a\n"})
    report = stage.check("--tree", site, expect=1)
    assert not re.search("[\ud800-\udfff]", report.stdout), "JSON must be UTF-8"
    finding = only(report, code="missing-library")
    readable = re.sub("[\ud800-\udfff]", "\ufffd", name)
    assert (finding["library"], finding["files"]) == (f"lib{readable}.so", [f"{readable}/_ext.so"])

    for words in (["check"], ["check", "-v", "--tree"], ["-n", "-v"], [], ["undo"]):
        assert_printable(wheelfix(*words, site).text, name)
    for words in ([name], [f"--{name}"], ["--color", name], ["--python", name]):
        assert_printable(wheelfix(*words, expect=2).text, name)


@pytest.mark.parametrize("name", ODD_NAMES.values(), ids=ODD_NAMES)
def test_an_odd_name_of_a_wheel_in_the_bar_and_in_a_failure(wheelfix, curable, damaged, name):
    renamed = [wheel.rename(wheel.with_name(f"{name}.whl")) for wheel in (curable, damaged)]
    text, _ = on_terminal(wheelfix, *renamed, NO_COLOR="1")
    assert_printable(re.sub(r"\r\[[#-]+\]|\r?\x1b\[K", "", text), name)
    assert wheelfix("--json", *renamed, expect=2).json["targets"][0]["status"] == "repaired"


def test_an_odd_short_option(wheelfix):
    for word in ("-\x1b", "-é"):
        assert not UNPRINTABLE.search(wheelfix(word, expect=2).text)


@pytest.mark.parametrize("folder", ['a,b "c"', "née 数", "a\tb\x1b"])
def test_an_odd_folder_enters_the_search_path_and_record(stage, folder):
    wheel = stage.app(ext(LEAF), {f"app/{folder}/libleaf.so.1.2": LEAF})
    site = stage.site(wheel)
    run_in(site).failed(NOT_FOUND)
    assert stage.load(stage.repaired(wheel)).succeeded() == "2"
    text = stage.wheelfix(site, expect=0).stdout
    assert (folder in text) == folder.isprintable()
    assert (run_in(site).succeeded(), installed_record_problems(site)) == ("2", [])


@pytest.mark.parametrize("folder", ["a:b", "$LIB", "a$"])
@pytest.mark.parametrize("file", ["libleaf.so.1", "libleaf.so.1.2"], ids=["entry", "alias"])
def test_a_folder_with_a_colon_or_a_dollar_never_enters_a_search_path(stage, folder, file):
    wheel = stage.app(ext(LEAF), {f"app/{folder}/{file}": LEAF})
    for target in (wheel, stage.site(wheel)):
        report = stage.wheelfix("--json", target, expect=1)
        assert report.changes() == []
        assert folder in only(report, code="unusable-folder-name")["message"]


def test_such_a_folder_above_both_files_is_no_obstacle(stage, tmp_path, curable):
    site = stage.site(curable).rename(tmp_path / "a:b$c")
    code = f"import sys; sys.path.append('{site}'); {IMPORT}"
    run_in(tmp_path, code).failed(NOT_FOUND)
    assert unfixed(stage.wheelfix("--json", site, expect=0)) == set()
    assert run_in(tmp_path, code).succeeded() == "2"


# The limit on the depth of dependencies

DEPTH_LIMIT = 256
BARE = ["-nostdlib", "-s"]


def chain(stage, length: int, runpath: str = "$ORIGIN") -> Path:
    """A module above `length` libraries, each of which needs the next."""
    link = Library("libthis.so", needs=["libnext.so"], runpath=runpath, flags=BARE).compile()
    members = {
        f"app/lib{at:04}.so": link.replace(b"libthis", b"lib%04d" % at).replace(
            b"libnext", b"lib%04d" % (at + 1)
        )
        for at in range(1, length)
    }
    members[f"app/lib{length:04}.so"] = Library(flags=BARE)
    return stage.app(Module("_ext", needs=["lib0001.so"], runpath=runpath), members)


def under_two_gibibytes(wheelfix, *arguments) -> subprocess.CompletedProcess:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    # A sanitizer reserves terabytes of addresses.
    is_sanitized = re.search(rb"__[at]san_init", wheelfix.program.read_bytes())
    command = [wheelfix.program, "-j2", *arguments]
    return subprocess.run(
        command,
        cwd=wheelfix.cwd,
        capture_output=True,
        text=True,
        preexec_fn=None if is_sanitized else cap,
    )


def test_a_chain_just_within_the_limit(stage):
    site = stage.site(chain(stage, DEPTH_LIMIT - 1))
    run_in(site).succeeded()
    assert stage.check("--tree", site, expect=0).findings() == []


@pytest.mark.parametrize("command", ["check", "repair"])
def test_a_chain_past_the_limit_is_refused_and_stops_no_other_wheel(
    stage, wheelfix, healthy, command
):
    wheel = chain(stage, DEPTH_LIMIT + 1)
    site = stage.site(wheel)
    before = snapshot(site)
    done = under_two_gibibytes(wheelfix, command, "--json", wheel, site, healthy)
    assert done.returncode == 2
    deep_wheel, deep_site, other = json.loads(done.stdout)["targets"]
    for target in (deep_wheel, deep_site):
        assert all(word in target["error"] for word in (target["path"], EXT, str(DEPTH_LIMIT)))
    assert (other["status"], snapshot(site)) == ("unchanged", before)
    assert not (stage.folder / "wheelhouse" / wheel.name).exists()


def test_a_chain_that_only_a_repair_would_take_past_the_limit(stage, wheelfix):
    """Every link is broken, so each round of the repair reaches one library more."""
    done = under_two_gibibytes(wheelfix, chain(stage, DEPTH_LIMIT + 1, runpath="$ORIGIN/none"))
    assert done.returncode == 2 and str(DEPTH_LIMIT) in done.stderr, done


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


def test_a_build_tag_cannot_go_down(stage):
    first = stage.wheelfix("--build-tag", "10", "-w", "first", stage.app(ext()), "--json", expect=0)
    tagged = first.target["output"]
    refused = stage.wheelfix("--build-tag", "9", "-w", "second", tagged, expect=2)
    assert "build tag 10" in refused.stderr
    stage.wheelfix("--build-tag", "11", "-w", "second", tagged, expect=0)


def test_the_fix_for_a_wheel_in_the_wheelhouse_is_accepted(stage, wheelfix, tmp_path):
    stage.wheelfix(stage.app(ext(runpath="$ORIGIN:")), expect=0)
    (wheel,) = (tmp_path / "wheelhouse").iterdir()
    run_as_printed(wheelfix, only(stage.check(wheel, expect=0))["fix"])
    assert dynamic(wheel, EXT).entries == ["$ORIGIN"]


def test_an_interpreter_named_as_a_file_is_no_all_clear(stage, tmp_path):
    python = shutil.copy("/bin/true", tmp_path / "python3")
    assert "--python" in only(stage.check(python, expect=0))["fix"]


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


def test_python_brings_the_installed_folders_of_pythonpath(stage, plain_env, tmp_path):
    folders = [stage.site(stage.app(ext(CUBLAS))), stage.site(stage.cublas())]
    sources = write_tree(tmp_path / "src", {"mine.egg-info/PKG-INFO": "", "a.so": ext(LEAF)})
    env = {"PYTHONPATH": ":".join(map(str, [*folders, sources, "", "absent"]))}
    plain_env.run(IMPORT, env=env).failed("libcublas.so.11")

    report = stage.wheelfix("--json", "--python", plain_env.python, env=env, expect=0)

    assert plain_env.run(IMPORT, env=env).succeeded() == "40"
    paths = [Path(target["path"]) for target in report.json["targets"]]
    assert paths == [plain_env.purelib, *folders]


def test_a_folder_that_holds_an_environment_points_to_it(stage, tmp_path, curable):
    stage.install(curable).prefix.rename(tmp_path / "dist1" / ".venv")
    curable.unlink()
    finding = only(stage.check("dist1", expect=1), code="doubtful-target")
    assert finding["fix"] == "name dist1/.venv instead"
    assert "environment dist1/.venv," in stage.wheelfix("dist1", expect=2).stderr


def test_each_of_several_wheels_is_named_above_its_findings(wheelfix, curable, hopeless):
    lines = wheelfix("check", curable, hopeless, expect=1).stdout.splitlines()
    for wheel, library in [(curable, "libleaf.so.1"), (hopeless, HASHED)]:
        assert lines[lines.index(f"{wheel}:") + 1].startswith(f"error: {library}")


def test_a_fix_that_clears_the_stack_names_the_risk(stage, wheelfix):
    wheel = stage.app(ext(runpath="lib", flags=["-Wl,-z,execstack"]))
    text = wheelfix("check", wheel, expect=0).stdout
    assert len(re.findall("fix .*--clear-execstack.*\n +beware .*trampolines", text)) == 2, text
