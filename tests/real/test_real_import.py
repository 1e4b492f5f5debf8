"""--import on real packages: the report has the cause, and its fix makes the import work."""

import os
import shlex
import sys
from pathlib import Path

import pytest

from fixtures.command import BUILD
from tests.real import stacks
from tests.real.downloads import CACHE
from tests.real.lab import MULTIPLY
from tests.real.test_real_verdicts_torch import MATCHED
from tests.real.verdicts import environment_with, install, words_of

pytestmark = pytest.mark.real


def first_error(verdicts, name, *targets, naming):
    report = verdicts.host.wheelfix("check", "--import", name, *targets)
    error = report.findings(severity="error")[0]
    assert [word for word in naming if word not in words_of([error])] == [], error
    return error


def follow(verdicts, error):
    path = f"{BUILD}:{Path(sys.executable).parent}:/usr/bin"
    variables = os.environ | {"PATH": path, "UV_CACHE_DIR": CACHE / "uv"}
    assert error["commands"]
    for command in error["commands"]:
        verdicts.host.run(*command, env=variables).succeeded()


def works(verdicts, prefix, name):
    verdicts.python(prefix, f"import {name}").succeeded()
    verdicts.host.wheelfix("check", "--import", name, prefix).succeeded()


def test_pyzbar_without_zbar(verdicts):
    """test_real_debian.py runs such a command."""
    prefix = environment_with(verdicts.folder / "env", "pyzbar==0.1.9")
    verdicts.python(prefix, "import pyzbar.pyzbar").failed("Unable to find zbar")
    error = first_error(verdicts, "pyzbar.pyzbar", prefix, naming=["libzbar.so.0"])
    assert error["commands"][-1][-1] == "libzbar0"


@pytest.mark.parametrize(("name", "version"), [("pandas", "2.0.3"), ("cftime", "1.6.2")])
def test_a_build_for_an_older_numpy(verdicts, name, version):
    prefix = environment_with(verdicts.folder / "env", f"{name}=={version}", "numpy==2.0.0")
    verdicts.python(prefix, f"import {name}").failed("dtype size changed")
    follow(verdicts, first_error(verdicts, name, prefix, naming=["numpy 1"]))
    works(verdicts, prefix, name)


def test_torchvision_for_another_torch(verdicts):
    prefix = environment_with(verdicts.folder / "env", *MATCHED)
    install(prefix, "torchvision==0.21.0")
    verdicts.python(prefix, "import torchvision").failed("torchvision::nms does not exist")
    follow(verdicts, first_error(verdicts, "torchvision", prefix, naming=["torch==2.6.0", "_C.so"]))
    works(verdicts, prefix, "torchvision")


def test_polars_on_a_processor_without_avx(verdicts):
    prefix = environment_with(verdicts.folder / "env", "polars==0.13.12")
    wrapper = prefix / "bin/old-python"
    wrapper.write_text(f'#!/bin/sh\nexec qemu-x86_64 -cpu Westmere {prefix}/bin/python "$@"\n')
    wrapper.chmod(0o755)
    verdicts.host.run(wrapper, "-c", "import polars").failed("Illegal instruction")
    first_error(verdicts, "polars", "--python", wrapper, naming=["polars.abi3.so", "processor"])
    install(prefix, "polars-lts-cpu==0.20.31")
    verdicts.host.wheelfix("check", "--import", "polars", "--python", wrapper).succeeded()


def test_torch_in_a_split_layout(lab):
    environment = lab.environment(stacks.torch_1_13(), python="3.7")
    environment.run(MULTIPLY).failed("libcublas.so.11")
    lab.wheelfix("--import", "torch", env={"VIRTUAL_ENV": environment.prefix}, expect=0)
    assert environment.run(MULTIPLY).succeeded() == "12.0"


def test_cupy_s_nvrtc(verdicts):
    requirements = ["cupy-cuda12x==13.3.0", "nvidia-cuda-nvrtc-cu12==12.4.127"]
    prefix = environment_with(verdicts.folder / "env", *requirements)
    code = "from cupy_backends.cuda.libs import nvrtc; print(nvrtc.getVersion())"
    verdicts.python(prefix, code).failed("libnvrtc.so.12")
    trace = shlex.join([str(prefix / "bin/python"), "-c", code])
    verdicts.host.wheelfix(prefix, "--trace", trace).succeeded()
    assert verdicts.python(prefix, code).succeeded() == "(12, 4)"
