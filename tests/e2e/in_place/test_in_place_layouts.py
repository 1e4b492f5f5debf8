"""Repairs in place, and their undo, in each layout of installed packages."""

import shutil

import pytest

from fixtures.binaries import Program
from fixtures.environment import INSTALLERS, make_environment
from fixtures.loader import Outcome, run, run_isolated
from fixtures.record import installed_record_problems
from fixtures.tree import differences, snapshot, write_tree
from fixtures.wheels import make_wheel
from tests.e2e.installed import CUBLAS, IMPORT, PYTHON, assert_round_trip, import_from, unpack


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


@pytest.mark.parametrize("options", ["-as", "-al"])
def test_a_linked_copy_of_a_repaired_folder_is_undone_on_its_own(
    wheelfix, wheels, tmp_path, options
):
    store, copy = unpack(tmp_path / "store", *wheels), tmp_path / "copy"
    wheelfix(store, expect=0)
    repaired = snapshot(store)
    run(["cp", options, store, copy]).succeeded()
    assert import_from(copy).succeeded() == "42"
    wheelfix("undo", copy, expect=0)
    import_from(copy).failed("libhelper.so")
    wheelfix(copy, expect=0)
    assert import_from(copy).succeeded() == "42"
    assert differences(repaired, snapshot(store)) == []
