"""usage: gpu_agreement.py WHEELFIX [FOLDER...]

For a machine with an NVIDIA card and nvcc 13. Builds one kernel in many ways, launches each, and
compares the outcome with the exit status of `wheelfix check`. It does so under the machine's own
driver, and then with each FOLDER first on LD_LIBRARY_PATH; put another libcuda.so.1 there.
"""

import os
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = """
__global__ void set(int *x) { *x = 7; }
extern "C" int launch(void)
{
    int *device, host = 0, status = cudaMalloc(&device, sizeof host);
    if (status)
        return status;
    set<<<1, 1>>>(device);
    status = cudaGetLastError();
    cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost);
    return status ? status : host == 7 ? 0 : -1;
}
"""
LAUNCH = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).launch())"

# Targets, and two words: "rdc" for relocatable code, and "newer" for PTX relabelled as version 9.2.
BUILDS = [
    *("sm_80", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_100f", "sm_120"),
    *("compute_75", "compute_89", "compute_90", "compute_90a", "compute_100", "compute_100f"),
    *("sm_80 compute_80", "sm_90 compute_120", "sm_80 sm_100", "sm_100a compute_100a"),
    *("rdc sm_80", "rdc sm_90", "rdc compute_80", "rdc sm_80 compute_80"),
    *("newer compute_80", "newer sm_80 compute_80", "newer sm_90 compute_90"),
]


def relabel_ptx(data: bytes) -> bytes:
    """In its text, and in the header of its entry."""
    changed = bytearray(data.replace(b".version 9.0", b".version 9.2"))
    at = -1
    while (at := data.find(struct.pack("<HH", 1, 0x101), at + 1)) >= 0:
        if data[at + 24 : at + 28] == struct.pack("<HH", 0, 9):
            changed[at + 24] = 2
    assert changed != data
    return bytes(changed)


def build(folder: Path, words: str) -> Path:
    library = folder / words.replace(" ", "-") / "libkernel.so"
    library.parent.mkdir()
    flags = ["-rdc=true"] * ("rdc" in words) + ["--no-compress"] * ("newer" in words)
    for target in words.split():
        if "_" in target:
            flags.append(f"-gencode=arch=compute_{target.split('_')[1]},code={target}")
    command = ["nvcc", "-shared", "-Xcompiler=-fPIC", *flags, folder / "kernel.cu", "-o", library]
    subprocess.run(command, check=True)
    if "newer" in words:
        library.write_bytes(relabel_ptx(library.read_bytes()))
    return library


def agrees(wheelfix: str, library: Path, driver: str | None) -> bool:
    path = [*filter(None, [driver, os.environ.get("LD_LIBRARY_PATH")])]
    options = {
        "env": os.environ | {"LD_LIBRARY_PATH": ":".join(path)},
        "capture_output": True,
        "text": True,
    }
    status = subprocess.run([sys.executable, "-c", LAUNCH, library], **options).stdout.strip()
    check = subprocess.run([wheelfix, "check", "-q", library], **options)
    codes = [line.split()[-1] for line in check.stdout.splitlines() if line.startswith("error")]
    same = check.returncode == (0 if status == "0" else 1)
    verdict = "agrees " if same else "DIFFERS"
    print(verdict, f"{library.parent.name:26} CUDA {status:>3}, check {check.returncode}", *codes)
    return same


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    outcomes = []
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as pool:
        Path(name, "kernel.cu").write_text(SOURCE)
        libraries = list(pool.map(lambda words: build(Path(name), words), BUILDS))
        for driver in [None, *sys.argv[2:]]:
            print("driver:", driver or "this machine's")
            outcomes += [agrees(sys.argv[1], library, driver) for library in libraries]
    print(f"{sum(outcomes)} of {len(outcomes)} agree")
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
