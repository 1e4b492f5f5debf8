"""The wheels of `make dist` install in every way, and need no library from the host."""

import hashlib
import re
import sys
import tarfile
from pathlib import Path

import pytest

from fixtures.command import Wheelfix
from fixtures.environment import INSTALLERS, make_environment
from fixtures.loader import run
from fixtures.record import wheel_record_problems
from fixtures.wheels import read_members
from tests.packaging.example import assert_does_all_three_jobs, assert_repairs
from tests.packaging.pages import blocks, shell
from tests.real.downloads import interpreter

pytestmark = pytest.mark.real

PIP_INSTALL = blocks("install.md", "The portable wheel")[0].splitlines()[1]


@pytest.fixture(scope="module")
def portable(dist):
    (wheel,) = dist.glob("*manylinux*x86_64.whl")
    return wheel


@pytest.fixture
def program(portable, plain_env):
    plain_env.install(portable)
    return plain_env.prefix / "bin/wheelfix"


def test_the_page_installs_it_and_pip_removes_it_whole(dist, tmp_path):
    run([sys.executable, "-m", "venv", tmp_path / "user"]).succeeded()
    shell(PIP_INSTALL, dist.parent, tmp_path / "user/bin").succeeded()
    assert_does_all_three_jobs([tmp_path / "user/bin/wheelfix"], tmp_path / "work")
    assert_repairs([tmp_path / "user/bin/python", "-m", "wheelfix"], tmp_path / "module")
    shell("pip uninstall --yes wheelfix", tmp_path, tmp_path / "user/bin").succeeded()
    assert list((tmp_path / "user").rglob("*wheelfix*")) == []


@pytest.mark.parametrize("installer", INSTALLERS)
def test_split_environment(portable, split_env, installer, tmp_path):
    split_env.install(portable, installer=installer)
    assert_repairs([split_env.python, "-m", "wheelfix"], tmp_path / "work")
    wheelfix = Wheelfix(tmp_path, split_env.prefix / "bin/wheelfix")
    assert wheelfix("check", "--json", split_env.prefix, expect=0).findings() == []


@pytest.mark.parametrize("option", ["--target", "--prefix"])
@pytest.mark.parametrize("installer", INSTALLERS)
def test_target_and_prefix(portable, plain_env, installer, option, tmp_path):
    install = getattr(plain_env, installer)
    install("install", "--no-index", option, tmp_path / "there", portable).succeeded()
    (module,) = (tmp_path / "there").rglob("wheelfix.py")
    command = [plain_env.python, "-m", "wheelfix"]
    assert_repairs(command, tmp_path / "work", {"PYTHONPATH": module.parent})


@pytest.mark.parametrize("mode", ["clone", "copy", "hardlink", "symlink"])
def test_uv_link_mode(portable, plain_env, mode, tmp_path):
    plain_env.uv("install", "--link-mode", mode, portable, cache=tmp_path / "cache").succeeded()
    assert_repairs([plain_env.python, "-m", "wheelfix"], tmp_path / "work")


def test_a_pip_that_knows_only_the_older_spelling_of_its_tag(portable, tmp_path):
    environment = make_environment(tmp_path / "old", python=interpreter("3.8"))
    environment.uv("install", "pip==19.3.1").succeeded()
    environment.install(portable, installer="pip")
    assert_repairs([environment.python, "-m", "wheelfix"], tmp_path / "work")


def test_the_module_says_when_its_program_is_gone(program, plain_env):
    program.unlink()
    outcome = run([plain_env.python, "-m", "wheelfix", "--version"])
    assert outcome.code == 2
    outcome.failed("is missing; install wheelfix again")


def test_the_program_is_static_and_hardened(program):
    headers = run(["readelf", "--wide", "--segments", "--dynamic", program]).succeeded()
    assert not re.search("INTERP|NEEDED", headers)
    assert "file type is DYN" in headers
    assert "GNU_RELRO" in headers
    assert re.search(r"GNU_STACK.* RW ", headers)


def test_outside_judges_accept_the_files(dist, portable, tmp_path):
    for wheel in dist.glob("*.whl"):
        assert wheel_record_problems(wheel) == []
    verdict = " ".join(shell(f"auditwheel show {portable}", tmp_path).succeeded().split())
    assert re.search(r'following platform tag: "manylinux_2_(5|12|17)_x86_64"', verdict)
    shell("twine check --strict *.whl *.tar.gz", dist).succeeded()


def test_hashing_uses_the_processors_instructions(program):
    assert "sha256rnds2" in run(["objdump", "--disassemble", program]).succeeded()


def test_each_library_has_its_licence_and_the_lgpl_ones_their_source(portable, release_url):
    documents = {
        name.split("/share/doc/wheelfix/")[1]: content.decode()
        for name, content in read_members(portable).items()
        if "/share/doc/wheelfix/" in name
    }
    notice = documents.pop("NOTICE")
    projects = {name.split("/")[0] for name in documents}
    assert projects == {
        "elfutils",
        "libisal",
        "jansson",
        "libdeflate",
        "libzstd",
        "libiberty",
        "libzip",
        "mimalloc",
        "musl",
        "nettle",
        "zlib",
    }

    (sources,) = portable.parent.glob("*.tar")
    (sdist,) = portable.parent.glob("*.tar.gz")
    assert f"{release_url}/{sources.name}\n" in notice
    assert f"{release_url}/{sdist.name}\n" in notice
    with tarfile.open(sdist) as archive:
        assert any(name.endswith("/packaging/libraries.sh") for name in archive.getnames())
    with tarfile.open(sources) as archive:
        packed = {
            Path(member.name).name: hashlib.file_digest(archive.extractfile(member), "sha256")
            for member in archive
            if member.isfile()
        }
    assert all(f"{digest.hexdigest()}  {name}" in notice for name, digest in packed.items())
    for project in ("elfutils", "nettle"):
        titles = {
            text.split("\n")[0].strip() for name, text in documents.items() if project in name
        }
        assert {"GNU GENERAL PUBLIC LICENSE", "GNU LESSER GENERAL PUBLIC LICENSE"} <= titles
        assert any(re.match(rf"{project}_.*\.orig\.tar", name) for name in packed)
