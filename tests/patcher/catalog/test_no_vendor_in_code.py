"""What wheelfix knows about a vendor's libraries is in the catalog, and not in C.

The code that judges GPU fit parses the vendors' formats and reports on their drivers, so it may
name those. It may name no library either.
"""

import re

from fixtures.command import ROOT

TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+""", re.DOTALL)
LIBRARIES = [
    "libcu",
    "libnv",
    "libhip",
    "cudart",
    "cublas",
    "cudnn",
    "nccl",
    "nvrtc",
    "rocblas",
    "mkl",
]
FORMATS = ["ptx", "fatbin"]
ALLOWED = {
    '"wrong-cuda-major"': "a released finding code",
    "MACHINE_CUDA": "the name of a machine number in the ELF standard",
    "ptx_major": "a field of what the parser of fat binaries gives",
    '"install a build for CUDA {major_offered}"': "the fix for a card that a major has dropped",
}
# Tables of the whole program, in which the rows about drivers and cards belong to GPU fit.
TABLES = ["patcher/cli/option_table.c", "patcher/finding/kinds.h", "patcher/report/wording.c"]
GPU_ROW = re.compile(r"\bdriver\b|_DRIVER|OLD_FOR_|\{gpus\}")


def vendor_words() -> list[str]:
    rows = (ROOT / "patcher/catalog/data/stacks.tsv").read_text().splitlines()
    stacks = [word for row in rows if row.startswith("stack\t") for word in row.split("\t")[1:]]
    return [*stacks, *FORMATS, *LIBRARIES]


def mentions(source: str) -> list[str]:
    vendor = re.compile("|".join(map(re.escape, vendor_words())), re.IGNORECASE)
    code = (token for token in TOKEN.findall(source) if not token.startswith("/"))
    return [token for token in code if vendor.search(token) and token not in ALLOWED]


def misplaced(path: str, source: str) -> list[str]:
    def is_gpu_fit(token: str) -> bool:
        return "gpu" in path or (path in TABLES and bool(GPU_ROW.search(token)))

    library = re.compile("|".join(LIBRARIES), re.IGNORECASE)
    return [token for token in mentions(source) if library.search(token) or not is_gpu_fit(token)]


def test_gpu_fit_may_name_a_format_and_no_library():
    source = 'f(".nv_fatbin", "libcuda.so.1", "the NVIDIA driver");'
    assert misplaced("patcher/gpu/fit.c", source) == ['"libcuda.so.1"']
    assert misplaced(TABLES[0], source) == ['".nv_fatbin"', '"libcuda.so.1"']
    assert len(misplaced("patcher/run.c", source)) == 3


def test_names_and_strings_count_and_comments_do_not():
    source = '/* CUDA */ char quote = \'"\'; int is_cuda = f("/* NVIDIA */"); // cuBLAS\n'
    assert mentions(source) == ["is_cuda", '"/* NVIDIA */"']


def test_no_c_file_names_a_vendor():
    paths = [
        path for top in ("elfedit", "wheel", "patcher") for path in (ROOT / top).rglob("*.[ch]")
    ]
    sources = {str(path.relative_to(ROOT)): path.read_text() for path in paths}
    found = {name: misplaced(name, source) for name, source in sources.items()}
    assert "patcher/run.c" in found
    assert {name: tokens for name, tokens in found.items() if tokens} == {}
