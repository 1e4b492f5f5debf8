"""The process that runs an import: what it sees, what it leaves, and when it ends."""

import fcntl
import os
import signal
import subprocess

import pytest

from fixtures.command import BUILD
from fixtures.tree import differences, snapshot
from tests.e2e.imported import module

# The lock is free only when every process of the import is dead. One of them leaves its session.
HANGS = """
import fcntl, os, time
lock = open({lock!r}, "w")
fcntl.flock(lock, fcntl.LOCK_EX)
if not os.fork():
    os.setsid()
    if not os.fork():
        open({ready!r}, "w").close()
        time.sleep(600)
    os._exit(0)
time.sleep(600)
"""


def wait_for_the_lock(path):
    with path.open() as lock:
        signal.alarm(60)
        fcntl.flock(lock, fcntl.LOCK_EX)
        signal.alarm(0)


def test_reading_runs_nothing(scene, tmp_path):
    ran = tmp_path / "ran"
    touch = f"import os; open({str(ran)!r}, 'w')"
    scene.add("p", {"p/__init__.py": touch, "p/m.so": module(), "p.pth": touch})
    scene.stage.check(scene.prefix, expect=0)
    assert not ran.exists()
    scene.stage.check(scene.prefix, "--import", "p", expect=0)
    assert ran.exists()


def test_nothing_is_written_or_left(scene, tmp_path):
    scene.add("p", {"p/__init__.py": "from . import m, n", "p/n.py": "", "p/m.so": module()})
    (scratch := tmp_path / "scratch").mkdir()
    before = snapshot(scene.prefix)
    variables = {"PYTHONDONTWRITEBYTECODE": "", "TMPDIR": str(scratch)}
    scene.stage.check(scene.prefix, "--import-all", expect=0, env=variables)
    assert differences(before, snapshot(scene.prefix)) == []
    assert list(scratch.iterdir()) == []


def test_the_import_meets_the_modules_and_the_input_of_a_plain_run(scene, tmp_path):
    notes = tmp_path / "notes"
    source = f"""import os, sys
assert sys.stdin.read() == "" and sys.argv == ["-c"] and "LD_DEBUG" not in os.environ
print(sorted(sys.modules), file=open({str(notes)!r}, "a"))"""
    scene.add("p", {"p.py": source})
    subprocess.run([scene.environment.python, "-Bc", "import p"], input=b"", check=True)
    scene.stage.check(scene.prefix, "--import", "p", expect=0)
    plain, watched = notes.read_text().splitlines()
    assert watched == plain


def test_a_file_of_the_current_folder_does_not_pose_as_the_package(scene):
    scene.add("p", {"p.py": "1 / 0"})
    (scene.stage.folder / "p.py").write_text("")
    scene.stage.check(scene.prefix, "--import", "p", expect=1)


def test_it_is_started_through_the_wrapper_that_was_named(scene, tmp_path):
    scene.add("p", {"p.py": "import os; os.environ['WRAPPED']"})
    wrapper = tmp_path / "python"
    wrapper.write_text(f'#!/bin/sh\nWRAPPED=1 exec {scene.environment.python} "$@"\n')
    wrapper.chmod(0o755)
    scene.stage.check(scene.prefix, "--import", "p", expect=1)
    scene.stage.check("--python", wrapper, "--import", "p", expect=0)


def test_its_output_never_reaches_a_terminal_raw(scene):
    source = r"import os; os.write(1, b'\x1b[2J\xff'); raise ValueError('\x1b]0;title\x07\r')"
    scene.add("p", {"p.py": source})
    report = scene.stage.wheelfix("check", "-v", scene.prefix, "--import", "p", expect=1)
    assert "title" in report.stdout
    assert not set("\x1b\x07\r") & set(report.stdout + report.stderr)


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_it_dies_with_all_that_it_started(scene, tmp_path, ending):
    lock, ready = tmp_path / "lock", tmp_path / "ready"
    os.mkfifo(ready)
    scene.add("p", {"p.py": HANGS.format(lock=str(lock), ready=str(ready))})
    timeout = "60" if ending else "5"
    command = [BUILD / "wheelfix", "check", "--json", scene.prefix, "--import", "p"]
    command = ["env", "--default-signal=INT", *command, "--timeout", timeout]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        ready.read_text()
        if ending:
            process.send_signal(ending)
        output, _ = process.communicate()
    wait_for_the_lock(lock)
    assert process.returncode == (-ending if ending else 1)
    assert ending or b'"timed-out"' in output
