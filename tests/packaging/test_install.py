"""Each way in docs/install.md of installing from source."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from fixtures.command import ROOT
from fixtures.loader import run
from tests.packaging.example import assert_does_all_three_jobs, assert_repairs
from tests.packaging.pages import blocks, section, shell

PAGE = "install.md"
VERSION = (ROOT / "VERSION").read_text().strip()


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_make_installs_what_the_page_lists_and_uninstalls_it(tmp_path, build):
    install, uninstall, stage = blocks(PAGE, "With make")[0].splitlines()
    listed = set(re.findall(r"^\| `(.+?)`", section(PAGE, "With make"), re.MULTILINE))
    home = tmp_path / "a home"

    shell(install, ROOT, HOME=home, BUILD=build).succeeded()
    assert files_under(home / ".local") == listed
    assert_repairs([home / ".local/bin/wheelfix"], tmp_path / "work")
    assert "--wheel-dir" in run(["man", "-M", home / ".local/share/man", "wheelfix"]).succeeded()

    shell(uninstall, ROOT, HOME=home, BUILD=build).succeeded()
    assert files_under(home) == set()

    shell(stage, ROOT, HOME=home, BUILD=build).succeeded()
    assert files_under(home) == {f"staging/usr/{name}" for name in listed}


@pytest.fixture
def checkout(tmp_path):
    """The working tree, with nothing built, as a repository of its own."""
    folder = tmp_path / "a checkout"
    unwanted = shutil.ignore_patterns(".git", "build", "dist", "__pycache__", ".*_cache")
    shutil.copytree(ROOT, folder, ignore=unwanted)
    commit = "git -c user.name=test -c user.email=test commit --quiet --message=test"
    shell(f"git init --quiet && git add --all && {commit}", folder).succeeded()
    return folder


@pytest.fixture
def user(tmp_path):
    """A user's active environment, and the variables that make pipx and uv install into it."""
    run([sys.executable, "-m", "venv", tmp_path / "user"]).succeeded()
    folder = tmp_path / "user/bin"
    places = ["PIPX_HOME", "PIPX_MAN_DIR", "UV_TOOL_DIR", "UV_CACHE_DIR", "PIP_CACHE_DIR"]
    variables = {name: tmp_path / name for name in places}
    return folder, variables | {"PIPX_BIN_DIR": folder, "UV_TOOL_BIN_DIR": folder}


@pytest.mark.real
@pytest.mark.parametrize(
    "command",
    [
        *blocks(PAGE, "With pip, pipx or uv")[0].splitlines(),
        "uv build --sdist && pip install dist/*.tar.gz",
    ],
)
def test_an_installer_gives_a_program_that_needs_no_checkout(command, checkout, user, tmp_path):
    folder, variables = user
    shell(command, checkout, folder, **variables).succeeded()
    shutil.rmtree(checkout)
    assert_does_all_three_jobs([folder / "wheelfix"], tmp_path / "work")
    if "pip install" in command:
        assert_repairs([folder / "python", "-m", "wheelfix"], tmp_path / "module")


@pytest.mark.real
def test_uvx(checkout, user, tmp_path):
    _, variables = user
    (command,) = blocks(PAGE, "Without installing")
    assert VERSION in shell(command, checkout, **variables).succeeded()
    uvx = [Path(sys.executable).with_name("uvx"), "--from", checkout, "wheelfix"]
    assert_repairs(["env", f"UV_CACHE_DIR={variables['UV_CACHE_DIR']}", *uvx], tmp_path / "work")


@pytest.mark.real
def test_pip_names_a_missing_build_dependency(checkout, user, tmp_path):
    folder, variables = user
    outcome = shell("pip install .", checkout, folder, PKG_CONFIG_LIBDIR=tmp_path, **variables)
    outcome.failed("libelf-dev", "libzip-dev", "apt-get install")
    assert "Traceback" not in outcome.text
    assert "./bootstrap" not in outcome.text


@pytest.mark.parametrize(
    ("manager", "line"),
    [
        ("apt-get", "apt-get install make libelf-dev zlib1g-dev"),
        ("dnf", "dnf install make elfutils-libelf-devel zlib-devel"),
        ("apk", "apk add make elfutils-dev zlib-dev"),
        ("pacman", "your package manager, for what Debian calls make libelf-dev zlib1g-dev"),
    ],
)
def test_missing_packages_are_named_for_this_hosts_package_manager(manager, line, tmp_path):
    scripts = {manager: "", "cc": "", "pkg-config": '[ "$2" != libelf ] && [ "$2" != zlib ]'}
    for name, body in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    for name in ("awk", "cat"):
        (tmp_path / name).symlink_to(shutil.which(name))
    outcome = run([ROOT / "bootstrap", "--check", "build"], {"PATH": tmp_path})
    outcome.failed(f"\n    {line}\n")
    assert "bootstrap" not in outcome.text
