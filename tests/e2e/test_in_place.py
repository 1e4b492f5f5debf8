"""Repairs of installed packages, and their undo, judged by the real loader, pip and uv."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from fixtures.binaries import Library, Module, Program
from fixtures.driver import write_driver
from fixtures.environment import INSTALLERS, Environment, make_environment
from fixtures.loader import Outcome, isolated_command, isolated_variables, run, run_isolated
from fixtures.record import installed_record_problems
from fixtures.tree import differences, snapshot, write_tree
from fixtures.wheels import PY3_TAG, make_wheel

PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"
IMPORT = "import example._ext as ext; print(ext.value())"
NOBODY = 65534

CUBLAS = Library("libcublas.so.11", exports=["cublasCreate_v2"], value=40)
HELPER = Library("libhelper.so.1", exports=["helper"], value=2)


def example_wheel(folder: Path, version: str = "1.0", value: int = 0) -> Path:
    """Needs a search path in a split environment, and an alias in a new folder in any."""
    module = Module(
        "_ext",
        needs=[CUBLAS, "libhelper.so"],
        imports=["cublasCreate_v2", "helper"],
        rpath="$ORIGIN/lib:$ORIGIN/../nvidia/cublas/lib",
        value=value,
    )
    members = {
        "example/__init__.py": "",
        "example/_ext.so": module,
        "example/lib/libhelper.so.1": HELPER,
    }
    return make_wheel(folder, "example", members, version=version, requires=["nvidia-cublas-cu11"])


def nvidia_wheel(folder: Path, name: str, members: dict[str, Library], **options) -> Path:
    return make_wheel(folder, f"nvidia-{name}-cu11", members, tag=PY3_TAG, purelib=True, **options)


@pytest.fixture(scope="module")
def wheels(tmp_path_factory) -> tuple[Path, Path]:
    folder = tmp_path_factory.mktemp("wheels")
    cublas = nvidia_wheel(folder, "cublas", {"nvidia/cublas/lib/libcublas.so.11": CUBLAS})
    return example_wheel(folder), cublas


@pytest.fixture
def broken(split_env, wheels) -> Environment:
    split_env.install(*wheels)
    split_env.run(IMPORT).failed("libcublas.so.11")
    return split_env


def unpack(site: Path, *wheels: Path) -> Path:
    for wheel in wheels:
        shutil.unpack_archive(wheel, site, "zip")
    return site


def import_from(*sites: Path) -> Outcome:
    path = os.pathsep.join(str(site) for site in sites)
    return run_isolated(Path(sys.executable), "-S", "-c", IMPORT, env={"PYTHONPATH": path})


def file_times(root: Path) -> dict[Path, int]:
    return {path: path.lstat().st_mtime_ns for path in root.rglob("*") if not path.is_dir()}


def assert_round_trip(wheelfix, root: Path, load, *arguments, env=None) -> None:
    """`load` fails, works after a repair, and undo gives back everything under `root`."""
    load().failed("cannot open shared object file")
    before, times = snapshot(root), file_times(root)
    wheelfix("check", *(word for word in arguments if word != "--force"), expect=1, env=env)
    wheelfix(*arguments, expect=0, env=env)
    assert load().succeeded() == "42"
    wheelfix("check", *(word for word in arguments if word != "--force"), expect=0, env=env)

    repaired = snapshot(root)
    wheelfix(*arguments, expect=0, env=env)
    assert differences(repaired, snapshot(root)) == []

    wheelfix("undo", *arguments, expect=0, env=env)
    assert differences(before, snapshot(root)) == []
    assert file_times(root) == times


# Installers


@pytest.mark.parametrize("installer", INSTALLERS)
def test_repair_and_undo_in_a_split_environment(wheelfix, split_env, wheels, installer):
    split_env.install(*wheels, installer=installer)
    assert_round_trip(wheelfix, split_env.prefix, lambda: split_env.run(IMPORT), split_env.prefix)


@pytest.mark.parametrize("installer", INSTALLERS)
def test_record_is_right_and_uninstalling_leaves_nothing(wheelfix, split_env, wheels, installer):
    example, cublas = wheels
    split_env.install(cublas, installer=installer)
    without_example = snapshot(split_env.platlib)
    split_env.install(example, installer=installer)
    record = split_env.find("example-*/RECORD")
    old_rows = set(record.read_bytes().splitlines(keepends=True))

    wheelfix(split_env.prefix, expect=0)
    assert installed_record_problems(split_env.platlib) == []
    new_rows = set(record.read_bytes().splitlines(keepends=True))
    assert [row.split(b",")[0] for row in old_rows - new_rows] == [b"example/_ext.so"]
    assert len(new_rows) == len(old_rows) + 1
    assert {row.endswith(b"\r\n") for row in new_rows} == {installer == "pip"}

    split_env.uninstall("example", installer=installer)
    left = differences(without_example, snapshot(split_env.platlib))
    assert left == [".wheelfix", ".wheelfix/journal"]
    wheelfix("undo", split_env.prefix, expect=0)
    assert snapshot(split_env.platlib) == without_example


@pytest.mark.parametrize("link_mode", ["hardlink", "symlink"])
def test_the_uv_cache_is_unchanged(wheelfix, split_env, wheels, tmp_path, link_mode):
    cache = tmp_path / "cache"
    options = ["--no-index", "--no-deps", "--link-mode", link_mode]
    split_env.uv("install", *options, *wheels, cache=cache).succeeded()
    module = split_env.find("example/_ext.so")
    assert module.is_symlink() if link_mode == "symlink" else module.stat().st_nlink == 2
    cached, times = snapshot(cache), file_times(cache)

    def load() -> Outcome:
        assert (snapshot(cache), file_times(cache)) == (cached, times)
        return split_env.run(IMPORT)

    assert_round_trip(wheelfix, split_env.prefix, load, split_env.prefix)
    load().failed("libcublas.so.11")


@pytest.mark.parametrize("installer", INSTALLERS)
@pytest.mark.parametrize(("version", "value"), [("2.0", 100), ("1.0", 0)])
def test_repair_install_again_repair_undo(wheelfix, broken, tmp_path, installer, version, value):
    wheelfix(broken.prefix, expect=0)
    broken.install(example_wheel(tmp_path, version, value), installer=installer)
    broken.run(IMPORT).failed("libcublas.so.11")
    installed = snapshot(broken.prefix)

    wheelfix(broken.prefix, expect=0)
    assert broken.run(IMPORT).succeeded() == str(42 + value)
    wheelfix("undo", broken.prefix, expect=0)
    journal = broken.platlib.relative_to(broken.prefix) / ".wheelfix/journal"
    assert differences(installed, snapshot(broken.prefix)) == [str(journal.parent), str(journal)]


def test_undo_leaves_an_upgraded_file_alone_and_says_so(wheelfix, broken, tmp_path):
    wheelfix(broken.prefix, expect=0)
    broken.install(example_wheel(tmp_path, "2.0", 100))
    upgraded = snapshot(broken.platlib)
    assert "example/_ext.so" in wheelfix("undo", broken.prefix, expect=0).text
    assert differences(upgraded, snapshot(broken.platlib)) == [".wheelfix", ".wheelfix/journal"]


def test_undo_leaves_an_upgrade_to_a_repaired_wheel_working(wheelfix, broken, tmp_path):
    wheelfix(broken.prefix, expect=0)
    broken.install(*wheelfix.repair(example_wheel(tmp_path, "2.0")))
    wheelfix("undo", broken.prefix, expect=0)
    assert broken.run(IMPORT).succeeded() == "42"
    assert installed_record_problems(broken.platlib) == []


# Layouts


def test_a_venv_whose_lib64_is_a_link_is_one_folder(wheelfix, plain_env, wheels):
    assert (plain_env.prefix / "lib64").is_symlink()
    plain_env.install(*wheels)
    assert len(wheelfix("check", "--json", plain_env.prefix).json["targets"]) == 1
    through_link = plain_env.prefix / "lib64" / PYTHON / "site-packages"
    assert_round_trip(wheelfix, plain_env.prefix, lambda: plain_env.run(IMPORT), through_link)


def test_the_lib64_folder_alone_finds_its_lib_twin(wheelfix, broken):
    assert_round_trip(wheelfix, broken.prefix, lambda: broken.run(IMPORT), broken.platlib)


def test_the_interpreter_names_its_folders(wheelfix, broken):
    arguments = ["--python", broken.python]
    assert_round_trip(wheelfix, broken.prefix, lambda: broken.run(IMPORT), *arguments)


@pytest.mark.parametrize("installer", INSTALLERS)
def test_a_target_folder(wheelfix, plain_env, wheels, tmp_path, installer):
    target = tmp_path / "vendor"
    install = plain_env.pip if installer == "pip" else plain_env.uv
    install("install", "--no-index", "--no-deps", "--target", target, *wheels).succeeded()
    assert_round_trip(wheelfix, target, lambda: import_from(target), target)


@pytest.mark.parametrize("named_by", ["prefix", "interpreter"])
def test_a_user_folder(wheelfix, wheels, tmp_path, named_by):
    base = tmp_path / "home/.local"
    site = unpack(base / "lib" / PYTHON / "site-packages", *wheels)
    arguments = [base]
    # A venv turns the user's folder on only together with the system's, which no test may touch.
    hook = "import site; site.ENABLE_USER_SITE = True; site.addusersitepackages(set())"
    hooks = write_tree(tmp_path / "hooks", {"sitecustomize.py": hook})
    variables = {"PYTHONUSERBASE": base, "PYTHONPATH": hooks}
    if named_by == "interpreter":
        arguments = ["--python", make_environment(tmp_path / "venv").python]
    assert_round_trip(wheelfix, base, lambda: import_from(site), *arguments, env=variables)


@pytest.mark.parametrize(
    ("platlib", "purelib"),
    [
        (f"local/lib/{PYTHON}/dist-packages", f"local/lib/{PYTHON}/dist-packages"),
        ("lib/python3/dist-packages", "lib/python3/dist-packages"),
        (f"lib64/{PYTHON}/dist-packages", f"lib/{PYTHON}/dist-packages"),
        ("lib64/python3.13t/site-packages", "lib/python3.13t/site-packages"),
    ],
)
def test_a_system_prefix(wheelfix, wheels, tmp_path, platlib, purelib):
    prefix = tmp_path / "prefix"
    sites = unpack(prefix / platlib, wheels[0]), unpack(prefix / purelib, wheels[1])
    assert_round_trip(wheelfix, prefix, lambda: import_from(*sites), prefix)


@pytest.mark.parametrize("metadata", ["conda", "egg-info"])
def test_packages_without_a_record(wheelfix, wheels, tmp_path, metadata):
    prefix = tmp_path / "prefix"
    site = unpack(prefix / "lib" / PYTHON / "site-packages", *wheels)
    (site / "example-1.0.dist-info/RECORD").unlink()
    if metadata == "conda":
        write_tree(prefix, {"conda-meta/history": ""})
        (prefix / "lib/python3.1").symlink_to(PYTHON)
    else:
        folder = (site / "example-1.0.dist-info").rename(site / "example-1.0.egg-info")
        (folder / "METADATA").rename(folder / "PKG-INFO")
    assert_round_trip(wheelfix, prefix, lambda: import_from(site), prefix)


def test_one_folder_for_each_wheel(wheelfix, wheels, tmp_path):
    root = tmp_path / "external"
    sites = [unpack(root / f"pypi_{n}/site-packages", wheel) for n, wheel in enumerate(wheels)]
    assert_round_trip(wheelfix, root, lambda: import_from(*sites), *sites)


def test_a_program_in_the_prefix(wheelfix, split_env, wheels, tmp_path):
    rpath = "$ORIGIN/../nvidia/cublas/lib"
    program = Program(needs=[CUBLAS], imports=["cublasCreate_v2"], value=2, rpath=rpath)
    members = {".data/scripts/tool": program}
    tool = make_wheel(tmp_path, "tool", members, requires=["nvidia-cublas-cu11"])
    split_env.install(tool, wheels[1], installer="pip")

    def load() -> Outcome:
        assert installed_record_problems(split_env.platlib) == []
        return run_isolated(split_env.prefix / "bin/tool")

    assert_round_trip(wheelfix, split_env.prefix, load, "--force", split_env.prefix)


@pytest.mark.parametrize("named", ["app", "app/bin/tool"])
def test_other_folders_and_single_files_need_force(wheelfix, tmp_path, named):
    program = Program(needs=[CUBLAS], imports=["cublasCreate_v2"], value=2)
    app = write_tree(tmp_path / "app", {"bin/tool": program, "libs/libcublas.so.11": CUBLAS})
    arguments = [tmp_path / named, "--with", app / "libs"] if named != "app" else [app]
    before = snapshot(app)
    assert "--force" in wheelfix(*arguments, expect=2).stderr
    assert snapshot(app) == before

    run_isolated(app / "bin/tool").failed("libcublas.so.11")
    wheelfix("--force", *arguments, expect=0)
    assert run_isolated(app / "bin/tool").succeeded() == "42"
    wheelfix("undo", "--force", tmp_path / named, expect=0)
    assert snapshot(app) == before


def test_a_copied_environment_is_undone_on_its_own(wheelfix, broken, tmp_path):
    before = snapshot(broken.prefix)
    wheelfix(broken.prefix, expect=0)
    repaired = snapshot(broken.prefix)
    copy = shutil.copytree(broken.prefix, tmp_path / "copy", True, copy_function=shutil.copy)
    wheelfix("undo", copy, expect=0)
    assert snapshot(copy) == before
    assert snapshot(broken.prefix) == repaired


def test_a_package_folder_that_is_a_link_to_a_store_is_not_written(wheelfix, broken, tmp_path):
    store = tmp_path / "store"
    store.mkdir()
    (broken.platlib / "example").rename(store / "example")
    (broken.platlib / "example").symlink_to(store / "example")
    before = snapshot(tmp_path)
    assert str(store / "example") in wheelfix(broken.prefix).text
    assert snapshot(tmp_path) == before


# Aliases

BUILTINS = "libnvrtc-builtins.so.11.7"
NVRTC_FILES = {
    "libnvrtc.so.11.2": Library("libnvrtc.so.11.2", opens=[BUILTINS], strings=[BUILTINS]),
    "libnvrtc-builtins-4730a239.so.11.7": Library("libnvrtc-builtins-4730a239.so.11.7"),
}
CUDNN = Library(
    "libcudnn_cnn_infer.so.8",
    opens=["libcuda.so", "libnvrtc.so"],
    strings=["libcuda.so", "libnvrtc.so"],
    exports=["cudnn"],
    value=42,
    runpath="$ORIGIN",
)


def test_the_builtins_and_cudnn_aliases(wheelfix, split_env, tmp_path):
    nvrtc_files = {f"nvidia/cuda_nvrtc/lib/{name}": file for name, file in NVRTC_FILES.items()}
    rpath = "$ORIGIN/../nvidia/cudnn/lib"
    module = Module("_ext", needs=[CUDNN], imports=["cudnn"], runpath=rpath)
    requires = ["nvidia-cudnn-cu11", "nvidia-cuda-nvrtc-cu11"]
    split_env.install(
        make_wheel(tmp_path, "example", {"example/_ext.so": module}, requires=requires),
        nvidia_wheel(tmp_path, "cudnn", {f"nvidia/cudnn/lib/{CUDNN.soname}": CUDNN}),
        nvidia_wheel(tmp_path, "cuda-nvrtc", nvrtc_files),
    )
    driver = {"LD_LIBRARY_PATH": write_driver(tmp_path / "driver")}

    def load() -> Outcome:
        assert installed_record_problems(split_env.purelib) == []
        return split_env.run(IMPORT, env=driver)

    assert_round_trip(wheelfix, split_env.prefix, load, split_env.prefix)
    wheelfix(split_env.prefix, expect=0)
    split_env.uninstall(*requires)
    assert not (split_env.purelib / "nvidia").exists()


def test_the_builtins_and_cudnn_aliases_in_a_conda_lib(wheelfix, tmp_path):
    prefix = write_tree(tmp_path / "conda", {"conda-meta/history": ""})
    lib = write_tree(prefix / "lib", {"libcudnn_cnn_infer.so.8.5.0": CUDNN, **NVRTC_FILES})
    (lib / "libcudnn_cnn_infer.so.8").symlink_to("libcudnn_cnn_infer.so.8.5.0")
    (lib / PYTHON / "site-packages").mkdir(parents=True)
    program = Program(needs=[CUDNN], imports=["cudnn"], runpath=str(lib)).write(tmp_path / "tool")
    driver = {"LD_LIBRARY_PATH": write_driver(tmp_path / "driver")}
    before = snapshot(prefix)

    run_isolated(program, env=driver).failed("libcuda.so")
    wheelfix("--force", lib, expect=0)
    assert run_isolated(program, env=driver).succeeded() == "42"
    assert (lib / "libcudnn_cnn_infer.so.8").is_symlink()
    wheelfix("undo", "--force", lib, expect=0)
    assert snapshot(prefix) == before


# Safety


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
