"""--plat on folders that pip has filled from the index."""

import sys

import pytest

from fixtures.loader import run

pytestmark = pytest.mark.real


def pip(*words):
    run([sys.executable, "-m", "pip", "--quiet", *words]).succeeded()


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["--plat", "manylinux2014_x86_64"], "system-too-old"),
        (["--plat", "manylinux_2_28_aarch64"], "wrong-architecture"),
        (["--plat", "musllinux_1_2_x86_64"], "wrong-build"),
        (["--plat", "manylinux_2_34_x86_64", "--python-version", "3.12"], "wrong-build"),
    ],
)
def test_the_printed_command_fills_a_layer_for_its_host(lab, options, code):
    layer = lab.folder / "layer/python"
    platforms = ["--platform=manylinux_2_28_x86_64", "--platform=manylinux2014_x86_64"]
    releases = ["cryptography==38.0.4", "cffi==1.17.1", "numpy==2.2.6"]
    choice = ["--only-binary=:all:", "--python-version=3.11", *platforms, *releases]
    pip("install", "--target", layer, *choice)
    lab.wheelfix("check", layer, "--plat", "manylinux_2_28_x86_64", expect=0)
    report = lab.wheelfix("check", "--json", layer, *options, expect=1)

    for program, *words in report.findings(code=code, severity="error")[0]["commands"]:
        if program == "pip":
            pip(*words)
        else:
            run([program, *words]).succeeded()

    lab.wheelfix("check", layer, *options, expect=0)
