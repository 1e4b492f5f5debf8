"""Broken real environments that both the verdict tests and the advice tests start from."""

from pathlib import Path

import pytest

from tests.real.downloads import interpreter
from tests.real.installs import conda_install, uv_install
from tests.real.test_real_ctranslate2 import CALL
from tests.real.verdicts import Verdicts, environment_with, install

each_foreign_build = pytest.mark.parametrize(
    ("build", "naming"),
    [
        ("--python-version=3.12", "3.12"),
        ("--python-platform=aarch64-apple-darwin", "macOS"),
        ("--python-platform=x86_64-pc-windows-msvc", "Windows"),
        ("--python-platform=x86_64-unknown-linux-musl", "musl"),
    ],
    ids=["python", "macos", "windows", "musl"],
)


def fill_with_pydantic(target: Path, *options: str) -> None:
    python = interpreter("3.11")
    uv_install("--python", python, "--target", target, *options, "pydantic==2.9.2").succeeded()


def conda_with_pyarrow(prefix: Path) -> Path:
    """pyarrow loads the system's libstdc++, which is too old for conda's sqlite3."""
    conda_install(prefix, "python=3.11", "icu=78.3", "libsqlite=3.54.1").succeeded()
    install(prefix, "pyarrow==17.0.0", "numpy==2.4.6")
    return prefix


def conda_cpu_torch_with_gpu_torchaudio(prefix: Path) -> Path:
    conda_install(prefix, "python=3.11", "pytorch=2.5.1=cpu_generic*").succeeded()
    install(prefix, "torchaudio==2.5.1")
    return prefix


def ctranslate2_beside_cudnn_9(prefix: Path) -> Path:
    return environment_with(prefix, "torch==2.5.1", "ctranslate2==4.4.0")


def call_cudnn(verdicts: Verdicts, prefix: Path):
    (library,) = prefix.glob("lib/*/site-packages/ctranslate2.libs/libctranslate2-*")
    return verdicts.python(prefix, CALL, library, "cudnnCreateTensorDescriptor")
