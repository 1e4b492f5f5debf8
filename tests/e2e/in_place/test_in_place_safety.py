"""A repair in place loses nothing to signals, full disks, permissions or another run."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from fixtures.binaries import Library, Module
from fixtures.loader import isolated_command, isolated_variables, run
from fixtures.record import installed_record_problems
from fixtures.tree import differences, snapshot
from fixtures.wheels import make_wheel
from tests.e2e.installed import CUBLAS, IMPORT, import_from, unpack

NOBODY = 65534


def test_a_healthy_environment_is_not_touched(wheelfix, plain_env, wheels, tmp_path):
    module = Module("_ext", needs=[CUBLAS], rpath="$ORIGIN/../nvidia/cublas/lib")
    members = {"example/_ext.so": module, "example/plugins/libopt.so": Library(needs=["libq.so.5"])}
    healthy = make_wheel(tmp_path, "example", members, requires=["nvidia-cublas-cu11"])
    plain_env.install(healthy, wheels[1])
    before, folder_time = snapshot(plain_env.prefix), plain_env.platlib.stat().st_mtime_ns
    assert wheelfix("--json", plain_env.prefix, expect=0).target["status"] == "unchanged"
    assert wheelfix("undo", "--json", plain_env.prefix, expect=0).target["status"] == "unchanged"
    assert snapshot(plain_env.prefix) == before
    assert plain_env.platlib.stat().st_mtime_ns == folder_time


def test_dry_runs_write_nothing_and_foresee_the_changes(wheelfix, broken):
    for command in ("repair", "undo"):
        before = snapshot(broken.prefix)
        foreseen = wheelfix(command, "--json", "--dry-run", broken.prefix, expect=0).changes()
        assert snapshot(broken.prefix) == before
        assert wheelfix(command, "--json", broken.prefix, expect=0).changes() == foreseen
        assert "example/_ext.so" in {change["file"] for change in foreseen}


def test_a_process_with_the_library_loaded_keeps_running(wheelfix, broken):
    # Writing into the mapped file would throw away its relocated pages, and crash the process.
    code = "import sys, example._ext as ext\nfor _ in sys.stdin: print(ext.value(), flush=True)"
    wheelfix(broken.prefix, expect=0)
    command = isolated_command(broken.python, "-c", code)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, env=isolated_variables(), **pipes) as process:

        def ask() -> str:
            process.stdin.write("\n")
            return process.stdout.readline()

        assert ask() == "42\n"
        for command in ("undo", "repair"):
            wheelfix(command, broken.prefix, expect=0)
            assert ask() == "42\n"
        assert "_ext.so (deleted)" in Path(f"/proc/{process.pid}/maps").read_text()
    assert process.returncode == 0


SIGNAL_AT_RENAME = """
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
int rename(const char *from, const char *to)
{
    if (strstr(to, "/RECORD"))
        raise(%d);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
"""


def start_with_signal(wheelfix, number: int, *arguments) -> subprocess.Popen:
    """Starts wheelfix so that it gets a signal when only a RECORD is left to be replaced."""
    preload = Library(source=SIGNAL_AT_RENAME % number).write(wheelfix.cwd / "signal.so")
    variables = {"LD_PRELOAD": str(preload), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    return subprocess.Popen(
        [wheelfix.program, "--quiet", *arguments],
        env=variables,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(
    ("stopped", "then"), [("repair", "undo"), ("repair", "repair"), ("undo", "repair")]
)
def test_the_run_after_a_signal_sets_things_right(wheelfix, broken, number, stopped, then):
    before = snapshot(broken.prefix)
    if stopped == "undo":
        wheelfix(broken.prefix, expect=0)
    assert start_with_signal(wheelfix, number, stopped, broken.prefix).wait() == -number
    temporary = list(broken.prefix.rglob(".wheelfix-tmp-*"))
    assert len(temporary) == (1 if number == signal.SIGKILL else 0)

    if then == "repair":
        wheelfix(broken.prefix, expect=0)
        assert broken.run(IMPORT).succeeded() == "42"
        assert installed_record_problems(broken.platlib) == []
        assert list(broken.prefix.rglob(".wheelfix-tmp-*")) == []
    wheelfix("undo", broken.prefix, expect=0)
    assert differences(before, snapshot(broken.prefix)) == []


def test_a_second_run_is_refused_while_the_first_writes(wheelfix, broken):
    first = start_with_signal(wheelfix, signal.SIGSTOP, broken.prefix)
    try:
        assert os.WIFSTOPPED(os.waitpid(first.pid, os.WUNTRACED)[1])
        midway = snapshot(broken.prefix)
        for command in ("repair", "undo"):
            assert "another wheelfix" in wheelfix(command, broken.prefix, expect=2).stderr
        wheelfix("check", broken.prefix, expect=0)
        assert snapshot(broken.prefix) == midway
    finally:
        first.send_signal(signal.SIGCONT)
    assert first.wait() == 0
    assert broken.run(IMPORT).succeeded() == "42"


def test_a_failed_write_changes_nothing(wheelfix, broken):
    before = snapshot(broken.prefix)
    limit = broken.find("example/_ext.so").stat().st_size // 2
    done = subprocess.run(
        [wheelfix.program, broken.prefix],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "example/_ext.so: cannot write: File too large" in done.stderr
    assert differences(before, snapshot(broken.prefix)) == []


# With one more page free each time, until the repair fits.
ON_A_SMALL_DISK = """
mount -t tmpfs -o size=1m none disk && cp -a site disk/ || exit
cat /dev/zero >disk/filler 2>/dev/null
while "$0" --quiet disk/site; [ $? = 2 ]; do
    diff -r site disk/site && [ -s disk/filler ] && truncate -s -4096 disk/filler || exit
done
test -f disk/site/.wheelfix/journal && rm disk/filler || exit
"$0" undo disk/site && diff -r site disk/site
"""


def test_a_full_disk_changes_nothing(wheelfix, wheels, tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount"]
    unpack(tmp_path / "site", *wheels)
    (tmp_path / "disk").mkdir()
    if run([*unshare, "mount", "-t", "tmpfs", "none", tmp_path / "disk"]).code != 0:
        pytest.skip("this machine allows no private mounts")
    done = run([*unshare, "sh", "-c", ON_A_SMALL_DISK, wheelfix.program], cwd=tmp_path)
    done.succeeded()
    assert done.stderr.count("No space left on device") > 3


@pytest.fixture
def open_folder(wheelfix) -> Iterator[Path]:
    """Unlike `tmp_path`, any user can enter it. It holds a copy of wheelfix."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        shutil.copy(wheelfix.program, name)
        yield Path(name)


def run_unprivileged(folder: Path, *arguments: str) -> subprocess.CompletedProcess:
    ids = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    command = [folder / "wheelfix", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **ids)


def give_away(root: Path) -> Path:
    if os.geteuid() == 0:
        for path in (root, *root.rglob("*")):
            os.chown(path, NOBODY, NOBODY)
    return root


@pytest.mark.parametrize("command", ["repair", "undo"])
@pytest.mark.parametrize("locked", [".", "example", "example-1.0.dist-info"])
def test_a_read_only_folder_is_named_before_anything_changes(open_folder, wheels, command, locked):
    site = give_away(unpack(open_folder / "site", *wheels))
    if command == "undo":
        assert run_unprivileged(open_folder, "site").returncode == 0
    (site / locked).chmod(0o555)
    before, folder_time = snapshot(site), site.stat().st_mtime_ns
    for options in ([], ["--dry-run"]):
        done = run_unprivileged(open_folder, command, *options, "site")
        assert done.returncode == 2
        assert f"{site / locked}: cannot write to this folder: Permission denied" in done.stderr
    assert (snapshot(site), site.stat().st_mtime_ns) == (before, folder_time)


def test_the_owner_can_undo_a_repair_of_read_only_files_made_under_sudo(
    wheelfix, open_folder, wheels
):
    site = give_away(unpack(open_folder / "site", *wheels))
    for path in site.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o444)
    before = snapshot(site)
    wheelfix(site, expect=0)
    assert import_from(site).succeeded() == "42"
    assert run_unprivileged(open_folder, "undo", "site").returncode == 0
    assert snapshot(site) == before


def test_a_record_that_undo_may_not_read_is_named_before_anything_changes(open_folder, wheels):
    site = give_away(unpack(open_folder / "site", *wheels))
    assert run_unprivileged(open_folder, "site").returncode == 0
    before, record = snapshot(site), site / "example-1.0.dist-info/RECORD"
    mode = record.stat().st_mode
    record.chmod(0)
    done = run_unprivileged(open_folder, "undo", "site")
    record.chmod(mode)
    assert done.returncode == 2
    assert f"{record}: Permission denied" in done.stderr
    assert differences(before, snapshot(site)) == []


def test_a_damaged_journal_is_an_error_and_loses_nothing(wheelfix, broken):
    wheelfix(broken.prefix, expect=0)
    journal = broken.platlib / ".wheelfix/journal"
    assert journal.stat().st_size < 8192
    journal.write_bytes(journal.read_bytes().replace(b"_ext", b"_txe"))
    before = snapshot(broken.prefix)
    for command in ("repair", "undo"):
        report = wheelfix(command, broken.prefix, expect=2)
        assert f"{journal}: the journal is damaged" in report.stderr
    assert snapshot(broken.prefix) == before
