"""Broken real environments: the report starts with the true cause, and following it works.

test_real_debian.py has those that lack a system package.
"""

import os
import re
import sys
from pathlib import Path

import pytest

from fixtures.command import BUILD
from tests.real import broken
from tests.real.downloads import CACHE
from tests.real.installs import conda_install
from tests.real.test_real_verdicts_torch import ALL, MATCHED
from tests.real.verdicts import environment_with, install, uninstall

pytestmark = pytest.mark.real


def first_lines(verdicts, *targets, naming) -> str:
    report = verdicts.host.run(BUILD / "wheelfix", "check", *targets).stdout
    start = "\n".join(report.splitlines()[:10])
    print(start)
    assert [word for word in naming if word not in start] == [], report
    return start


def follow(verdicts, start: str) -> None:
    """Runs the first command of the report."""
    line = re.findall(r"^  fix +((?:uv|wheelfix) .*)", start, re.MULTILINE)[0]
    path = f"{BUILD}:{Path(sys.executable).parent}:/usr/bin"
    variables = os.environ | {"PATH": path, "UV_CACHE_DIR": CACHE / "uv"}
    verdicts.host.run("bash", "-c", line, env=variables).succeeded()


@pytest.mark.parametrize(
    ("stray", "naming"),
    [
        ("torchvision==0.21.0", ["torchvision 0.21.0 needs torch==2.6.0", "torchaudio 2.5.1"]),
        ("torchaudio==2.6.0", ["torchaudio 2.6.0 needs torch==2.6.0", "torchvision 0.20.1"]),
        ("nvidia-nccl-cu12==2.18.1", ["nvidia-nccl-cu12==2.21.5", "2.18.1"]),
    ],
    ids=["torchvision", "torchaudio", "nccl"],
)
def test_one_release_is_out_of_step(verdicts, stray, naming):
    prefix = environment_with(verdicts.folder / "env", *MATCHED)
    install(prefix, stray)
    verdicts.python(prefix, ALL).failed()
    follow(verdicts, first_lines(verdicts, prefix, naming=naming))
    verdicts.python(prefix, ALL).succeeded()


def test_an_add_on_for_another_cuda(verdicts):
    prefix = environment_with(verdicts.folder / "env", "torch==2.9.1", "torchaudio==2.11.0")
    verdicts.python(prefix, "import torchaudio").failed()
    cure = "a release of torchaudio that was built for torch 2.9.1"
    first_lines(verdicts, prefix, naming=["CUDA 13", "CUDA 12", cure])
    install(prefix, "torchaudio==2.9.1")
    verdicts.python(prefix, "import torchaudio").succeeded()


def test_a_gpu_add_on_on_conda_s_cpu_torch(verdicts):
    prefix = broken.conda_cpu_torch_with_gpu_torchaudio(verdicts.folder / "conda")
    verdicts.python(prefix, "import torchaudio").failed()
    first_lines(verdicts, prefix, naming=["torch for the CPU alone", "CPU build of torchaudio"])
    uninstall(prefix, "torchaudio")
    conda_install(prefix, "torchaudio=2.5.1=cpu*").succeeded()
    verdicts.python(prefix, "import torchaudio").succeeded()


def test_conda_s_libstdcxx_must_come_first(verdicts):
    prefix, code = broken.conda_with_pyarrow(verdicts.folder / "conda"), "import pyarrow, sqlite3"
    verdicts.python(prefix, code).failed()
    follow(verdicts, first_lines(verdicts, prefix, naming=["libstdc++.so.6"]))
    verdicts.python(prefix, code).succeeded()


@broken.each_foreign_build
def test_a_target_folder_that_was_filled_for_elsewhere(verdicts, build, naming):
    target = verdicts.folder / "target"
    prefix = environment_with(verdicts.folder / "env", "typing-extensions")
    broken.fill_with_pydantic(target, build)
    code, env = "from pydantic import BaseModel", {"PYTHONPATH": target}
    verdicts.python(prefix, code, env=env).failed()
    start = first_lines(verdicts, target, "--python", prefix / "bin/python", naming=[naming])
    follow(verdicts, start)
    verdicts.python(prefix, code, env=env).succeeded()


def test_ctranslate2_for_another_cudnn_than_torch_s(verdicts):
    prefix = broken.ctranslate2_beside_cudnn_9(verdicts.folder / "env")
    broken.call_cudnn(verdicts, prefix).failed("libcudnn_ops_infer.so.8")
    cure = "a release of ctranslate2 that was built for nvidia-cudnn-cu12 9.1.0.70"
    first_lines(verdicts, prefix, naming=["needs nvidia-cudnn-cu12==8.*", "torch 2.5.1 requires"])
    assert cure in verdicts.host.run(BUILD / "wheelfix", "check", prefix).stdout
    install(prefix, "ctranslate2==4.5.0")
    follow(verdicts, first_lines(verdicts, prefix, naming=["off-path"]))
    broken.call_cudnn(verdicts, prefix).succeeded()
    verdicts.python(prefix, "import torch").succeeded()
