"""patcher/catalog/catalog_rows.py, run as a maintainer would."""

import sys

import pytest

from fixtures.binaries import Library
from fixtures.command import ROOT
from fixtures.loader import run
from fixtures.wheels import PY3_TAG, make_wheel
from tests.real import stacks

ELF = Library()
CUBLAS = "libcublas.so.12 cuda:12 nvidia-cublas-cu12 nvidia/cublas/lib wheel"


def catalog_rows(*arguments):
    return run([sys.executable, "-m", "patcher.catalog.catalog_rows", *arguments], cwd=ROOT)


def check(wheel, *rows):
    catalog = wheel.with_name("libraries.tsv")
    catalog.write_text("# A comment.\n\n" + "".join(row.replace(" ", "\t") + "\n" for row in rows))
    return catalog_rows("--check", "--catalog", catalog, wheel)


@pytest.fixture
def cublas(tmp_path):
    members = {
        "nvidia/cublas/lib/libcublas.so.12": ELF,
        "nvidia/cublas/lib/libOpenCL.so.1": ELF,
        "nvidia/cublas/lib/stubs/libcuda.so": ELF,
        "nvidia/cublas/lib/libscript.so": "INPUT(libcublas.so.12)",
        "nvidia/cublas/_module.so": ELF,
    }
    return make_wheel(tmp_path, "NVIDIA_cublas.cu12", members, version="12.10.0.post1", tag=PY3_TAG)


def test_only_the_wheels_own_libraries_get_rows(cublas):
    assert catalog_rows(cublas, cublas).succeeded() == CUBLAS.replace(" ", "\t")


@pytest.mark.parametrize(
    ("distribution", "member", "stack", "folder"),
    [
        ("nvidia-cufft", "nvidia/cu14/lib/liba.so.1", "cuda:14", "nvidia/cu14/lib"),
        ("tensorrt-cu12-libs", ".data/platlib/tensorrt_libs/liba.so.1", "cuda:12", "tensorrt_libs"),
        ("mkl", ".data/data/lib/liba.so.1", "-", "../.."),
        ("icu74", "liba.so.1", "-", "."),
    ],
)
def test_major_and_folder(tmp_path, distribution, member, stack, folder):
    wheel = make_wheel(tmp_path, distribution, {member: ELF}, tag=PY3_TAG)
    expected = ["liba.so.1", stack, distribution, folder, "wheel"]
    assert catalog_rows(wheel).succeeded().split("\t") == expected


def test_the_opencl_loader_is_borrowed_only_in_a_stacks_wheel(tmp_path):
    wheel = make_wheel(tmp_path, "opencl-rt", {".data/data/lib/libOpenCL.so.1": ELF}, tag=PY3_TAG)
    assert catalog_rows(wheel).succeeded().startswith("libOpenCL.so.1\t-\topencl-rt\t")


@pytest.mark.parametrize(
    ("rows", "code", "verdict"),
    [
        ([CUBLAS], 0, ""),
        ([CUBLAS.replace("so.12", "so.*")], 0, ""),
        ([CUBLAS.replace("cublas/lib", "old/lib"), CUBLAS], 0, ""),
        ([CUBLAS.replace("wheel", "unconfirmed")], 0, "can be confirmed"),
        ([f"{CUBLAS} ==12.*"], 0, ""),
        ([f"{CUBLAS} >=12.10,<13"], 0, ""),
        ([f"{CUBLAS} ==12.1.*"], 1, "wrong"),
        ([f"{CUBLAS} >=12,<12.9"], 1, "wrong"),
        ([], 1, "missing"),
        ([CUBLAS.replace("so.12", "so.11")], 1, "missing"),
        ([CUBLAS.replace("cublas/lib", "cu12/lib")], 1, "wrong"),
        ([CUBLAS.replace(":12 ", ":11 ")], 1, "wrong"),
        ([CUBLAS.replace("-cu12", "")], 1, "wrong"),
    ],
)
def test_check(cublas, rows, code, verdict):
    outcome = check(cublas, *rows)
    assert (outcome.code, outcome.stdout.partition(":")[0]) == (code, verdict), outcome


def test_bad_input_is_named(cublas, tmp_path):
    cut = tmp_path / "cut.whl"
    cut.write_bytes(cublas.read_bytes()[:1000])
    for outcome, text in [
        (catalog_rows(cut), "cut.whl: not a readable wheel"),
        (catalog_rows(tmp_path / "absent.whl"), "absent.whl: not a readable wheel"),
        (catalog_rows("--check", make_wheel(tmp_path, "pure", {})), "no shared library"),
        (check(cublas, "libcublas.so.12 12"), "libraries.tsv:3: expected library, stack"),
        (check(cublas, f"{CUBLAS} twelve"), "libraries.tsv:3: expected library, stack"),
    ]:
        assert outcome.code == 2 and text in outcome.stderr, outcome


def test_the_real_catalog_is_readable_and_knows_cublas(cublas):
    assert catalog_rows("--check", cublas).succeeded() == ""


@pytest.mark.real
def test_the_catalog_agrees_with_nvidias_wheels():
    wheels = [
        *stacks.cuda_11_7(),
        *stacks.cuda_11_solvers(),
        *stacks.cuda_12_3(),
        *stacks.cuda_12_4(),
    ]
    assert catalog_rows("--check", *wheels).succeeded() == ""
