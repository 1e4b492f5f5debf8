"""torch and its add-ons, matched and mismatched: `check` must agree with the real import."""

import re

import pytest

from tests.real import broken
from tests.real.downloads import CACHE
from tests.real.installs import conda_install
from tests.real.verdicts import environment_with, install, uninstall, words_of

pytestmark = pytest.mark.real

MATCHED = ["torch==2.5.1", "torchvision==0.20.1", "torchaudio==2.5.1", "nvidia-nccl-cu12==2.21.5"]
ALL = "import torch, torchvision, torchaudio"


@pytest.fixture(scope="module")
def shared_2_5(module_folder):
    return environment_with(module_folder / "torch-2.5", *MATCHED)


@pytest.fixture
def torch_2_5(shared_2_5):
    install(shared_2_5, *MATCHED)
    return shared_2_5


@pytest.fixture(scope="module")
def shared_2_9(module_folder):
    return environment_with(module_folder / "torch-2.9", "torch==2.9.1")


@pytest.fixture
def torch_2_9(shared_2_9):
    """Takes away what the test added."""
    yield shared_2_9
    uninstall(shared_2_9, "torchaudio", "torchcodec", "nvidia-cuda-runtime")


def test_a_matched_set_works(verdicts, torch_2_5):
    verdicts.works(torch_2_5, ALL)


@pytest.mark.parametrize(
    ("stray", "code", "saying", "naming"),
    [
        (
            "torchvision==0.21.0",
            "import torchvision",
            "operator torchvision::nms does not exist",
            ["at::Context", "2.6.0", "2.5.1"],
        ),
        ("torchaudio==2.6.0", "import torchaudio", "fft_irfft", ["at::", "2.6.0", "2.5.1"]),
        (
            "nvidia-nccl-cu12==2.18.1",
            "import torch",
            "ncclCommRegister",
            ["nccl", "2.21.5", "2.18.1"],
        ),
    ],
    ids=["torchvision", "torchaudio", "nccl"],
)
def test_one_release_is_out_of_step(verdicts, torch_2_5, stray, code, saying, naming):
    install(torch_2_5, stray)
    verdicts.fails(torch_2_5, code, saying=saying, naming=naming)
    install(torch_2_5, *MATCHED)
    verdicts.works(torch_2_5, code)


def test_an_add_on_that_declares_no_requirement(verdicts, torch_2_9):
    code = "import torchaudio"
    install(torch_2_9, "torchaudio==2.11.0")
    verdicts.fails(torch_2_9, code, saying="libcudart.so.13", naming=["libcudart.so.13"])

    install(torch_2_9, "nvidia-cuda-runtime==13.2.86")
    (runtime,) = torch_2_9.glob("lib/*/site-packages/nvidia/cu13/lib")
    env = {"LD_LIBRARY_PATH": runtime}
    verdicts.fails(torch_2_9, code, saying="torch_library_impl", naming=["torch_"], env=env)

    install(torch_2_9, "torchaudio==2.9.1")
    verdicts.works(torch_2_9, code)


def test_torchcodec_needs_any_one_ffmpeg(verdicts, torch_2_9):
    code = "import torchcodec"
    install(torch_2_9, "torchcodec==0.9.1")
    verdicts.fails(torch_2_9, code, saying="Could not load libtorchcodec", naming=["FFmpeg"])

    ffmpeg = CACHE / "conda/ffmpeg"
    if not (ffmpeg / "bin/ffmpeg").exists():
        conda_install(ffmpeg, "ffmpeg=4.4").succeeded()
    verdicts.works(torch_2_9, code, env={"LD_LIBRARY_PATH": ffmpeg / "lib"})


def test_torch_preloads_across_a_split_layout(verdicts):
    prefix = environment_with(verdicts.folder / "split", "torch==2.9.1", split=True)
    assert list(prefix.glob("lib64/*/site-packages/torch"))
    assert list(prefix.glob("lib/*/site-packages/nvidia/cublas"))
    verdicts.works(prefix, "import torch")

    uninstall(prefix, "nvidia-cufft-cu12")
    verdicts.fails(prefix, "import torch", saying="libcufft", naming=["libcufft.so.11"])


def test_a_gpu_add_on_on_conda_s_cpu_torch(verdicts):
    prefix = broken.conda_cpu_torch_with_gpu_torchaudio(verdicts.folder / "conda")
    code = "import torchaudio"
    verdicts.fails(prefix, code, saying="libtorch_cuda.so", naming=["libtorch_cuda.so"])
    with verdicts.subtests.test("no system package has it"):
        errors = verdicts.host.wheelfix("check", prefix).findings(severity="error")
        assert "system package" not in words_of(errors)

    uninstall(prefix, "torchaudio")
    conda_install(prefix, "torchaudio=2.5.1=cpu*").succeeded()
    verdicts.works(prefix, code)


def test_ctranslate2_for_another_cudnn_than_torch_s(verdicts):
    prefix = broken.ctranslate2_beside_cudnn_9(verdicts.folder / "env")
    broken.call_cudnn(verdicts, prefix).failed("libcudnn_ops_infer.so.8")
    verdicts.warns(prefix, naming=["libcudnn_ops_infer.so.8"])
    with verdicts.subtests.test("no advice replaces torch's cuDNN"):
        fixes = [finding["fix"] for finding in verdicts.host.wheelfix("check", prefix).findings()]
        assert not re.search(r"install[^\"]*nvidia-cudnn-cu12[=<>~]+8", words_of(fixes))

    install(prefix, "ctranslate2==4.5.0")
    verdicts.host.wheelfix(prefix)
    assert "libcudnn_ops.so.9" in broken.call_cudnn(verdicts, prefix).succeeded()
    verdicts.works(prefix, "import ctranslate2")
