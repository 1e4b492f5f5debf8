"""In a minimal Debian, the commands that `check` prints are all that these packages need."""

import os
import re
import shutil
from pathlib import Path

import pytest

from fixtures.command import BUILD
from fixtures.loader import run
from tests.real.downloads import CACHE
from tests.real.installs import uv_install

pytestmark = [pytest.mark.real, pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")]

PRISTINE = CACHE / "debian-bookworm"
VARIABLES = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "DEBIAN_FRONTEND": "noninteractive"}
XCB = """
import ctypes, PySide6
ctypes.CDLL(PySide6.__path__[0] + "/Qt/plugins/platforms/libqxcb.so")
"""


def make_pristine() -> None:
    mirrors = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirror = run(mirrors).succeeded().splitlines()[0]
    unfinished = PRISTINE.with_suffix(".new")
    shutil.rmtree(unfinished, ignore_errors=True)
    options = ["--variant=minbase", "--include=python3,python3-venv"]
    run(["debootstrap", *options, "bookworm", unfinished, mirror]).succeeded()
    unfinished.rename(PRISTINE)


def add_wheelfix(root: Path) -> None:
    """With its libraries in a folder of its own, where no package can find them."""
    home = root / "opt/wheelfix"
    home.mkdir()
    shutil.copy(BUILD / "wheelfix", home)
    for library in re.findall(r"=> (/\S+)", run(["ldd", BUILD / "wheelfix"]).succeeded()):
        shutil.copy(library, home)
    launcher = root / "usr/local/bin/wheelfix"
    start = "exec ld.so --library-path /opt/wheelfix /opt/wheelfix/wheelfix"
    launcher.write_text(f'#!/bin/sh\n{start} "$@"\n')
    launcher.chmod(0o755)


@pytest.fixture
def root(tmp_path):
    if not PRISTINE.exists():
        make_pristine()
    root = tmp_path / "root"
    run(["cp", "-a", PRISTINE, root]).succeeded()
    for name in ("etc/hosts", "etc/resolv.conf"):
        shutil.copyfile(Path("/", name), root / name)
    (root / "etc/dpkg/dpkg.cfg.d/quick").write_text("force-unsafe-io\n")
    add_wheelfix(root)
    yield root
    shutil.rmtree(root)


@pytest.mark.parametrize(
    ("requirements", "code", "options"),
    [
        (["opencv-python==4.10.0.84"], "import cv2", []),
        (["lightgbm==4.5.0"], "import lightgbm", []),
        (["torch==2.9.1", "torchcodec==0.9.1"], "import torchcodec", []),
        # A plug-in is a warning, and a report has room for only the first few of those.
        (["PySide6-Essentials==6.12.1"], XCB, ["-v"]),
    ],
    ids=["opencv", "lightgbm", "torchcodec", "xcb"],
)
def test_the_printed_commands_are_enough(root, requirements, code, options):
    def inside(*command):
        return run(["unshare", "--mount-proc", "--root", root, *command], VARIABLES)

    inside("python3", "-m", "venv", "--without-pip", "/env").succeeded()
    site = root / "env/lib/python3.11/site-packages"
    uv_install("--target", site, "--python-version=3.11", *requirements).succeeded()
    inside("/env/bin/python", "-c", code).failed()

    report = inside("wheelfix", "check", *options, "/env").stdout
    print(report)
    # What only warnings ask for is not needed for an import.
    errors = report if options else re.split(r"^warning: ", report, flags=re.MULTILINE)[0]
    lines = re.findall(r"^  fix +((?:apt-get|wheelfix) .*)", errors, re.MULTILINE)
    assert lines
    for line in lines:
        inside("bash", "-c", line).succeeded()
    inside("/env/bin/python", "-c", code).succeeded()
