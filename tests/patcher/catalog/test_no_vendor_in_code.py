"""What wheelfix knows about a vendor's libraries is in the catalog, and not in C."""

import re

from fixtures.command import ROOT

TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+""", re.DOTALL)
FAMILIES = ["cublas", "cudnn", "nccl", "nvrtc", "ptx", "fatbin", "rocblas", "mkl"]
ALLOWED = {
    '"wrong-cuda-major"': "a released finding code",
    "MACHINE_CUDA": "the name of a machine number in the ELF standard",
}


def vendor_words() -> list[str]:
    rows = (ROOT / "patcher/catalog/data/stacks.tsv").read_text().splitlines()
    stacks = [word for row in rows if row.startswith("stack\t") for word in row.split("\t")[1:]]
    return [*stacks, *FAMILIES]


def mentions(source: str) -> list[str]:
    vendor = re.compile("|".join(map(re.escape, vendor_words())), re.IGNORECASE)
    code = (token for token in TOKEN.findall(source) if not token.startswith("/"))
    return [token for token in code if vendor.search(token) and token not in ALLOWED]


def test_names_and_strings_count_and_comments_do_not():
    source = '/* CUDA */ char quote = \'"\'; int is_cuda = f("/* NVIDIA */"); // cuBLAS\n'
    assert mentions(source) == ["is_cuda", '"/* NVIDIA */"']


def test_no_c_file_names_a_vendor():
    paths = [
        path for top in ("elfedit", "wheel", "patcher") for path in (ROOT / top).rglob("*.[ch]")
    ]
    found = {str(path.relative_to(ROOT)): mentions(path.read_text()) for path in paths}
    assert "patcher/run.c" in found
    assert {name: tokens for name, tokens in found.items() if tokens} == {}
