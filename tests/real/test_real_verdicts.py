"""Preloading, import order, foreign builds and slim hosts: `check` must agree with the import."""

import shutil

import pytest

from tests.real import broken
from tests.real.downloads import download
from tests.real.verdicts import environment_with, install, uninstall, words_of

pytestmark = pytest.mark.real


def test_rmm_has_its_library_loaded_by_another_package(verdicts):
    prefix = environment_with(verdicts.folder / "env", "rmm-cu13==26.10.0")
    verdicts.works(prefix, "import rmm")
    uninstall(prefix, "librmm-cu13")
    verdicts.fails(prefix, "import rmm", saying="cannot open shared object", naming=["librmm.so"])


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("pandas==2.0.3", "pandas==2.2.3", "import pandas"),
        ("opencv-python-headless==4.8.1.78", "opencv-python-headless==4.10.0.84", "import cv2"),
    ],
)
def test_a_build_for_numpy_1_beside_numpy_2(verdicts, old, new, code):
    prefix = environment_with(verdicts.folder / "env", old, "numpy==1.26.4")
    verdicts.works(prefix, code)
    install(prefix, "numpy==2.2.6")
    verdicts.fails(prefix, code, saying="numpy", naming=["built for numpy 1", "2.2.6"])
    install(prefix, new)
    verdicts.works(prefix, code)


def test_cupy_loads_cuda_only_when_it_is_used(verdicts):
    (wheel,) = download("cupy-cuda13x==14.2.0")
    prefix = environment_with(verdicts.folder / "env", wheel)
    verdicts.works(prefix, "import cupy", targets=[wheel])


def test_conda_s_libstdcxx_must_come_first(verdicts):
    prefix = broken.conda_with_pyarrow(verdicts.folder / "conda")
    verdicts.python(prefix, "import sqlite3, pyarrow").succeeded()
    verdicts.python(prefix, "import pyarrow, sqlite3").failed("CXXABI_1.3.15")
    verdicts.warns(prefix, naming=["libstdc++.so.6", "sqlite3"])

    verdicts.host.wheelfix("--path-tag", "rpath", prefix)
    verdicts.works(prefix, "import pyarrow, sqlite3")


@broken.each_foreign_build
def test_a_target_folder_that_was_filled_for_elsewhere(verdicts, build, naming):
    target = verdicts.folder / "target"
    prefix = environment_with(verdicts.folder / "env", "typing-extensions")
    code = "from pydantic import BaseModel"
    # A folder does not say which Python will use it, so the interpreter is named.
    options = {
        "targets": [target, "--python", prefix / "bin/python"],
        "env": {"PYTHONPATH": target},
    }

    broken.fill_with_pydantic(target, build)
    saying = "No module named 'pydantic_core._pydantic_core'"
    verdicts.fails(prefix, code, saying=saying, naming=["_pydantic_core", naming], **options)
    with verdicts.subtests.test("no advice touches the system's libc"):
        report = verdicts.host.wheelfix("check", *options["targets"], env=options["env"])
        assert "libc.so" not in words_of([finding["fix"] for finding in report.findings()])

    shutil.rmtree(target)
    broken.fill_with_pydantic(target)
    verdicts.works(prefix, code, **options)


@pytest.mark.parametrize(
    ("requirement", "code", "library", "package"),
    [
        ("opencv-python==4.10.0.84", "import cv2", "libGL.so.1", "libgl1"),
        ("lightgbm==4.5.0", "import lightgbm", "libgomp.so.1", "libgomp1"),
    ],
    ids=["opencv", "lightgbm"],
)
def test_a_slim_image_lacks_a_system_library(verdicts, requirement, code, library, package):
    prefix = environment_with(verdicts.folder / "env", requirement)
    verdicts.fails(prefix, code, saying=library, naming=[library, package])
    verdicts.host.provide(library)
    verdicts.works(prefix, code)
