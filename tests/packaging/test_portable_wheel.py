"""The wheel of `make dist`: wherever it is installed, it needs only glibc 2.17 from the host."""

import hashlib
import os
import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from fixtures.binaries import Library
from fixtures.command import BUILD, ROOT, Wheelfix
from fixtures.environment import INSTALLERS, make_environment
from fixtures.loader import run
from fixtures.record import wheel_record_problems
from fixtures.wheels import read_members
from tests.packaging.example import assert_repairs
from tests.packaging.pages import blocks, shell
from tests.real.downloads import interpreter

pytestmark = pytest.mark.real

MAKE_DIST, PIP_INSTALL = blocks("install.md", "The portable wheel")[0].splitlines()
GLIBC = {"libc.so.6", "libpthread.so.0", "ld-linux-x86-64.so.2"}
BUNDLED = {"libelf", "libisal", "libjansson", "libnettle", "libz", "libzip"}
OLD_GLIBC = BUILD / "portable/prefix/x86_64-conda-linux-gnu/sysroot/lib64"


@pytest.fixture(scope="module")
def portable(tmp_path_factory):
    dist = tmp_path_factory.mktemp("portable") / "dist"
    shell(MAKE_DIST, ROOT, BUILD=BUILD, DIST=dist).succeeded()
    (wheel,) = dist.glob("*.whl")
    return wheel


def install_into(target, wheel):
    run(
        [sys.executable, "-m", "pip", "install", "--no-index", "--target", target, wheel]
    ).succeeded()
    return target / "bin/wheelfix"


def loaded_files(command):
    """Where the loader finds each library. This machine has its own copies to fall back on."""
    listing = run(command, {"LD_TRACE_LOADED_OBJECTS": "1"}).succeeded()
    return {name: Path(path).resolve() for name, path in re.findall(r"(\S+) => (/.*) \(", listing)}


def assert_self_contained(program, folder):
    own = {
        name: path for name, path in loaded_files([program]).items() if Path(name).name not in GLIBC
    }
    assert {name.split(".")[0] for name in own} == BUNDLED
    assert all(path.is_relative_to(folder) for path in own.values()), own
    assert_repairs([program], folder / "work")


def test_the_page_installs_it_and_pip_removes_it_whole(portable, tmp_path):
    run([sys.executable, "-m", "venv", tmp_path / "user"]).succeeded()
    shell(PIP_INSTALL, portable.parent.parent, tmp_path / "user/bin").succeeded()
    (tmp_path / "link").symlink_to(tmp_path / "user/bin/wheelfix")
    assert_self_contained(tmp_path / "link", tmp_path)
    shell("pip uninstall --yes wheelfix", tmp_path, tmp_path / "user/bin").succeeded()
    assert list((tmp_path / "user").rglob("*wheelfix*")) == []


@pytest.mark.parametrize("installer", INSTALLERS)
def test_split_environment(portable, split_env, installer, tmp_path):
    split_env.install(portable, installer=installer)
    program = split_env.prefix / "bin/wheelfix"
    assert_self_contained(program, tmp_path)
    assert (
        Wheelfix(tmp_path, program)("check", "--json", split_env.prefix, expect=0).findings() == []
    )


@pytest.mark.parametrize("option", ["--target", "--prefix"])
@pytest.mark.parametrize("installer", INSTALLERS)
def test_target_and_prefix(portable, plain_env, installer, option, tmp_path):
    install = getattr(plain_env, installer)
    install("install", "--no-index", option, tmp_path / "there", portable).succeeded()
    assert_self_contained(tmp_path / "there/bin/wheelfix", tmp_path)


@pytest.mark.parametrize("mode", ["clone", "copy", "hardlink", "symlink"])
def test_uv_link_mode(portable, plain_env, mode, tmp_path):
    plain_env.uv("install", "--link-mode", mode, portable, cache=tmp_path / "cache").succeeded()
    assert_self_contained(plain_env.prefix / "bin/wheelfix", tmp_path)


def test_a_pip_that_knows_only_the_older_spelling_of_its_tag(portable, tmp_path):
    environment = make_environment(tmp_path / "old", python=interpreter("3.8"))
    environment.uv("install", "pip==19.3.1").succeeded()
    environment.install(portable, installer="pip")
    assert_self_contained(environment.prefix / "bin/wheelfix", tmp_path)


def test_the_users_library_path_cannot_replace_its_libraries(portable, tmp_path):
    program = install_into(tmp_path / "there", portable)
    for library in (tmp_path / "there/libexec/wheelfix").iterdir():
        Library(library.name).write(tmp_path / "hollow" / library.name)
    assert_repairs([program], tmp_path / "work", {"LD_LIBRARY_PATH": tmp_path / "hollow"})


def test_it_runs_on_glibc_2_17(portable, tmp_path):
    program = install_into(tmp_path / "there", portable)
    command = [OLD_GLIBC / "ld-2.17.so", "--inhibit-cache", "--library-path", OLD_GLIBC, program]
    loaded = loaded_files(command)
    assert loaded["libc.so.6"].name == "libc-2.17.so"
    places = {OLD_GLIBC.resolve(), tmp_path / "there/libexec/wheelfix"}
    assert {path.parent for path in loaded.values()} == places
    assert_repairs([*command, "--jobs=4"], tmp_path / "work", {"LD_BIND_NOW": "1"})


@pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")
def test_it_runs_in_a_minimal_debian(portable, tmp_path):
    mirrors = ["apt-get", "indextargets", "--format", "$(CODENAME) $(REPO_URI)", "Label: Debian"]
    suite, mirror = run(mirrors).succeeded().splitlines()[0].split()
    root = tmp_path / "root"
    run(["debootstrap", "--variant=minbase", suite, root, mirror]).succeeded()
    packages = run(["dpkg-query", "--root", root, "--show", "--showformat=${Package} "]).succeeded()
    assert "libc6" in packages.split()
    assert not re.search(r"-dev |libelf|libzip|libjansson|libisal", packages)

    install_into(root / "opt/wheelfix", portable)
    enter = ["unshare", "--mount-proc", "--root", root, "--wd=/work"]
    assert_repairs([*enter, "/opt/wheelfix/bin/wheelfix"], root / "work")
    shutil.rmtree(root)


def test_outside_judges_accept_it(portable, tmp_path):
    assert wheel_record_problems(portable) == []
    verdict = " ".join(shell(f"auditwheel show {portable}", tmp_path).succeeded().split())
    assert 'consistent with the following platform tag: "manylinux_2_17_x86_64"' in verdict
    shell(f"twine check {portable}", tmp_path).succeeded()


def test_hashing_uses_the_processors_instructions(portable, tmp_path):
    install_into(tmp_path, portable)
    (nettle,) = tmp_path.glob("libexec/wheelfix/libnettle*")
    assert "sha256rnds2" in run(["objdump", "--disassemble", nettle]).succeeded()


def test_each_library_has_its_licence_and_the_lgpl_ones_their_source(portable):
    documents = {
        name.split("/share/doc/wheelfix/")[1]: content.decode()
        for name, content in read_members(portable).items()
        if "/share/doc/wheelfix/" in name
    }
    notice = documents.pop("NOTICE")
    projects = {name.split("/")[0] for name in documents}
    assert projects == {"elfutils", "isa-l", "jansson", "libzip", "nettle", "zlib"}

    (sources,) = portable.parent.glob("*.tar")
    assert sources.name in notice
    with tarfile.open(sources) as archive:
        packed = {
            Path(member.name).name: hashlib.file_digest(archive.extractfile(member), "sha256")
            for member in archive
            if member.isfile()
        }
    del packed["libraries.sh"]
    assert all(f"{digest.hexdigest()}  {name}" in notice for name, digest in packed.items())
    for project in ("elfutils", "nettle"):
        titles = {
            text.split("\n")[0].strip() for name, text in documents.items() if project in name
        }
        assert {"GNU GENERAL PUBLIC LICENSE", "GNU LESSER GENERAL PUBLIC LICENSE"} <= titles
        assert any(re.match(rf"{project}_.*\.orig\.tar", name) for name in packed)
