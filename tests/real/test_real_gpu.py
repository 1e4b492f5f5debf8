"""GPU fit on real files, judged by cuobjdump, torch, clang and NVIDIA's own driver library.

None of it needs a GPU. gpu_agreement.py is the test that does.
"""

import re
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from fixtures.binaries import Library
from fixtures.command import BUILD
from fixtures.loader import run
from fixtures.wheels import PY3_TAG, make_wheel
from tests.real import stacks
from tests.real.downloads import conda_prefix, download, pick
from tests.real.installs import uv_pip
from tests.real.lab import extract
from tests.real.verdicts import environment_with

pytestmark = pytest.mark.real

ARCH_FLAGS = "import torch; print(torch._C._cuda_getArchFlags())"
DEVICE_COUNT = "from cuda.bindings import runtime; print(int(runtime.cudaGetDeviceCount()[0]))"
INSUFFICIENT_DRIVER, NO_DEVICE = "35", "100"
KERNEL = """
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
__attribute__((global)) void %s(float *x) { %s }
"""


def torch_2_9():
    return download("torch==2.9.1", dependencies=True)


def torch_add_ons():
    return download("torchvision==0.20.1", "xformers==0.0.28.post3")


def other_wheels():
    return [
        *download("cupy-cuda13x==14.2.0"),
        *download("jax-cuda12-pjrt==0.4.35"),
        *download("nvidia-cudnn-cu11==8.7.0.84"),
        *download("torchaudio==2.5.1"),
        *download("torchvision==0.21.0", "torchaudio==2.6.0"),
        *download("torchaudio==2.9.1", "torchcodec==0.9.1"),
        *download("torchaudio==2.11.0"),
    ]


def our_targets(file: Path) -> set[str]:
    return set(run([BUILD / "tests/tools/gpu_targets", file]).succeeded().split())


def listed_by_cuobjdump(releases: list[Path], file: Path) -> set[str]:
    """The newest release gives up on some older files, and the older one on the newest.

    Its lists leave the `f` off a name, so this reads the headers that it prints.
    """
    attempts = (run([cuobjdump, "--all-fatbin", file]) for cuobjdump in releases)
    text = next(attempt.stdout for attempt in attempts if attempt.code == 0)
    entries = re.findall(r"^Fatbin (elf|ptx) code:\n=+\narch = sm_(\w+)$", text, re.MULTILINE)
    return {f"{'sm' if kind == 'elf' else 'compute'}_{name}" for kind, name in entries}


def members_with_gpu_code(wheel: Path, copy: Path):
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                if member.read(4) != b"\x7fELF":
                    continue
            path = Path(archive.extract(name, copy))
            if " .nv_fatbin " in run(["readelf", "--wide", "--sections", path]).stdout:
                yield name, path
            path.unlink()


def test_the_architectures_are_those_of_cuobjdump(lab, subtests):
    (tool,) = download("nvidia-cuda-cuobjdump")
    older = conda_prefix("cuobjdump-12.4", "--no-deps", "cuda-cuobjdump=12.4") / "bin/cuobjdump"
    releases = [extract(tool, "*/bin/cuobjdump", lab.folder / "cuobjdump"), older]
    sets = [stacks.torch_1_13, stacks.torch_2_5, torch_2_9, stacks.torch_newest, torch_add_ons]
    sets += [stacks.tensorflow_2_11, stacks.tensorflow_2_16, stacks.cuda_11_solvers, stacks.jax]
    sets += [stacks.onnxruntime, stacks.ctranslate2, other_wheels]
    seen = Counter()
    for wheel in sorted({wheel for wheels in sets for wheel in wheels()}):
        own = set()
        for name, path in members_with_gpu_code(wheel, lab.folder / "member"):
            seen[wheel.name] += 1
            expected = listed_by_cuobjdump(releases, path)
            own |= set() if re.search("libnvjpeg|libcusparseLt", name) else expected
            with subtests.test(f"{wheel.name}: {name}"):
                assert our_targets(path) == expected != set()
        if own and not wheel.name.startswith("nvidia_"):
            with subtests.test(wheel.name):
                summary = lab.wheelfix("check", "--json", wheel).target["gpu"]
                assert set(summary["built_for"]) == own
    print(f"{seen.total()} files in {len(seen)} wheels")
    assert seen.total() > 100


@pytest.mark.parametrize("release", [stacks.torch_2_5, torch_2_9, stacks.torch_newest])
def test_torch_agrees_on_its_architectures(lab, release):
    wheels = release()
    flags = lab.environment(wheels, split=False).run(ARCH_FLAGS).succeeded()
    line = lab.wheelfix("check", *pick(wheels, "torch")).stdout
    assert f"GPU: code for {flags};" in line


def test_torch_2_5_with_its_add_ons(lab):
    prefix = lab.environment(stacks.torch_2_5() + torch_add_ons(), split=False).prefix
    for card in ("sm_75", "sm_80", "sm_86", "sm_89", "sm_90"):
        lab.wheelfix("check", prefix, "--gpu", card, expect=0)
    report = lab.wheelfix("check", "--json", prefix, "--gpu", "sm_120", expect=1)
    (error,) = report.findings(severity="error")
    assert error["message"].startswith("torch has no GPU code that runs on sm_120")
    assert error["commands"] == [], "torchvision and xformers require this release"


@pytest.mark.parametrize(("release", "card"), [("2.5.1", "sm_120"), ("2.9.1", "sm_61")])
def test_the_advised_torch_has_code_for_the_card(lab, release, card):
    prefix = environment_with(lab.folder / "env", f"torch=={release}")
    options = ["check", "--json", prefix, "--gpu", card, "--driver", "570"]
    (error,) = lab.wheelfix(*options, expect=1).findings(severity="error")
    ((installer, _, *words),) = error["commands"]
    assert installer == "uv"

    uv_pip(*words).succeeded()

    lab.wheelfix(*options, expect=0)
    flags = run([prefix / "bin/python", "-c", ARCH_FLAGS]).succeeded().split()
    assert {"sm_120": "sm_120", "sm_61": "sm_60"}[card] in flags


@pytest.mark.parametrize(
    ("requirements", "status"),
    [
        (["nvidia-cuda-runtime==13.0.96", "cuda-bindings==13.0.3"], INSUFFICIENT_DRIVER),
        (["nvidia-cuda-runtime-cu12==12.9.79", "cuda-bindings==12.9.4"], NO_DEVICE),
    ],
)
def test_a_real_driver_library(lab, requirements, status):
    compat = conda_prefix("cuda-compat-575", "--no-deps", "cuda-compat-impl=575") / "cuda-compat"
    env = {"LD_LIBRARY_PATH": compat}
    environment = lab.environment(download(*requirements, dependencies=True), split=False)
    assert environment.run(DEVICE_COUNT, env=env).succeeded() == status

    report = lab.wheelfix("check", "--json", environment.prefix, env=env)

    errors = [finding["message"] for finding in report.findings(severity="error")]
    too_old = "CUDA 13 needs NVIDIA driver 580 or newer, and the driver is 575.57.08"
    assert errors == [too_old] * (status == INSUFFICIENT_DRIVER)


@pytest.mark.parametrize("format_version", [None, "2", "3"])
def test_the_bundles_of_clang(lab, format_version):
    tools = conda_prefix("clang-20", "clang=20", "clang-tools=20", "lld=20") / "bin"
    targets = {"gfx90a:xnack-", "gfx1100", "gfx10-3-generic"}
    flags = ["-xhip", "-nogpulib", "-nogpuinc", "-fPIC", "-O0", "-c", "-mcode-object-version=6"]
    flags += [f"--offload-arch={target}" for target in targets]
    env = {"PATH": f"{tools}:/usr/bin"}
    if format_version:
        flags.append("--offload-compress")
        env["COMPRESSED_BUNDLE_FORMAT_VERSION"] = format_version
    objects = []
    # The second bundle is of several of zstd's blocks.
    for name, steps in [("small", 1), ("large", 6000), ("last", 1)]:
        source = lab.folder / f"{name}.hip"
        body = "".join(f"x[{step}] = {step * 7919 % 10007};" for step in range(steps))
        source.write_text(KERNEL % (name, body))
        objects.append(source.with_suffix(".o"))
        run([tools / "clang", *flags, source, "-o", objects[-1]], env).succeeded()
    library = Library("libk.so", flags=list(map(str, objects))).write(lab.folder / "libk.so")
    magic = b"CCOB" + bytes([int(format_version), 0]) if format_version else b"__CLANG_OFFLOAD_B"
    assert library.read_bytes().count(magic) == 3

    listed = run([BUILD / "tests/tools/gpu_targets", library]).succeeded().split()
    assert Counter(listed) == dict.fromkeys(targets, 3)
    wheel = make_wheel(lab.folder, "k", {"k/libk.so": library.read_bytes()}, tag=PY3_TAG)
    for target in (library, wheel):
        for card, runs in [("gfx90a", True), ("gfx1032", True), ("gfx1101", False)]:
            report = lab.wheelfix("check", "--json", target, "--gpu", card)
            assert bool(report.findings(code="wrong-gpu", severity="error")) != runs
            assert report.findings(code="unchecked-gpu") == []
