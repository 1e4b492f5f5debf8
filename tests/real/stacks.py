"""The sets of real wheels that the tests install. Each function downloads its set."""

from pathlib import Path

from tests.real.downloads import conda_prefix, download


def cuda_11_7() -> list[Path]:
    """What torch 1.13.0 requires."""
    return download(
        "nvidia-cublas-cu11==11.10.3.66",
        "nvidia-cuda-nvrtc-cu11==11.7.99",
        "nvidia-cuda-runtime-cu11==11.7.99",
        "nvidia-cudnn-cu11==8.5.0.96",
    )


def cuda_11_solvers() -> list[Path]:
    """What TensorFlow opens besides those."""
    return download(
        "nvidia-cufft-cu11==10.9.0.58",
        "nvidia-curand-cu11==10.3.0.86",
        "nvidia-cusolver-cu11==11.4.1.48",
        "nvidia-cusparse-cu11==11.7.5.86",
    )


def cuda_12_3() -> list[Path]:
    """The `and-cuda` extra of TensorFlow 2.16.1."""
    return [wheel for wheel in tensorflow_2_16() if wheel.name.startswith("nvidia_")]


def cuda_12_4() -> list[Path]:
    """The same releases as torch 2.5.1 requires."""
    return download(
        "nvidia-cublas-cu12==12.4.5.8",
        "nvidia-cuda-cupti-cu12==12.4.127",
        "nvidia-cuda-nvrtc-cu12==12.4.127",
        "nvidia-cuda-runtime-cu12==12.4.127",
        "nvidia-cudnn-cu12==9.1.0.70",
        "nvidia-cufft-cu12==11.2.1.3",
        "nvidia-curand-cu12==10.3.5.147",
        "nvidia-cusolver-cu12==11.6.1.9",
        "nvidia-cusparse-cu12==12.3.1.170",
        "nvidia-nccl-cu12==2.21.5",
        "nvidia-nvjitlink-cu12==12.4.127",
    )


def cuda_11_1_conda() -> Path:
    """The lib folder of a conda prefix with CUDA 11.1 and cuDNN 8.3, which have no wheels."""
    return conda_prefix("cuda11", "--no-deps", "cudatoolkit=11.1.1", "cudnn=8.3") / "lib"


def torch_1_13() -> list[Path]:
    return download("torch==1.13.0", "typing-extensions==4.7.1", python="3.7") + cuda_11_7()


def torch_2_5() -> list[Path]:
    return download("torch==2.5.1", dependencies=True)


def torch_newest() -> list[Path]:
    return download("torch", dependencies=True, newest=True)


def tensorflow_2_11() -> list[Path]:
    return download("tensorflow==2.11.0", "numpy<2", python="3.10", dependencies=True)


def tensorflow_2_16() -> list[Path]:
    return download("tensorflow[and-cuda]==2.16.1", dependencies=True)


def jax() -> list[Path]:
    plugin = ["jax-cuda12-plugin==0.10.2", "jax-cuda12-pjrt==0.10.2"]
    return download("jax==0.10.2", *plugin, dependencies=True) + cuda_12_4()


def onnxruntime() -> list[Path]:
    return download("onnxruntime-gpu==1.20.2", dependencies=True) + cuda_12_4()


def ctranslate2() -> list[Path]:
    return download("ctranslate2==4.5.0", dependencies=True) + cuda_12_4()


def mkl_random() -> list[Path]:
    return download("mkl_random==1.2.10", "mkl==2025.2.0", dependencies=True)


def scientific() -> list[Path]:
    """Working packages that a static checker easily mistakes for broken ones."""
    projects = ["numpy", "scipy", "pandas", "scikit-learn", "numba", "rasterio"]
    return download(*projects, "PySide6-Essentials", dependencies=True)
