"""With no rule about who opens what, `--trace` alone must lead to the repair."""

import shlex

import pytest

from tests.real.test_real_ctranslate2 import OPENED_BY
from tests.real.test_real_mkl import DRAW
from tests.real.verdicts import environment_with, words_of

pytestmark = pytest.mark.real

CALL_EACH = f"""
import ctranslate2, glob
from ctypes import *
(path,) = glob.glob(ctranslate2.__path__[0] + ".libs/libctranslate2-*")
for function in {list(OPENED_BY)}:
    getattr(CDLL(path), function)(byref(c_void_p()))
"""
CTRANSLATE2 = ["ctranslate2==4.5.0", "nvidia-cublas-cu12==12.4.5.8", "nvidia-cudnn-cu12==9.1.0.70"]


@pytest.mark.parametrize(
    ("requirements", "code", "first_missing"),
    [
        (CTRANSLATE2, CALL_EACH, "libcublas.so.12"),
        (["mkl_random==1.2.10", "mkl==2025.2.0"], DRAW, "libmkl_core.so.2"),
    ],
    ids=["ctranslate2", "mkl_random"],
)
def test_a_trace_stands_in_for_the_catalog(verdicts, requirements, code, first_missing):
    prefix, host = environment_with(verdicts.folder / "env", *requirements), verdicts.host
    catalog = verdicts.folder / "catalog"
    catalog.mkdir()
    (catalog / "callers.tsv").write_text("# No rules.\n")
    env = {"WHEELFIX_CATALOG": catalog}
    trace = ["--trace", shlex.join([str(prefix / "bin/python"), "-c", code])]
    verdicts.python(prefix, code).failed(first_missing)

    host.wheelfix(prefix, env=env)
    verdicts.python(prefix, code).failed(first_missing)
    report = host.wheelfix("check", prefix, *trace, env=env)
    assert report.code == 1
    assert first_missing in words_of(report.findings(severity="error"))

    host.wheelfix(prefix, *trace, env=env).succeeded()
    verdicts.python(prefix, code).succeeded()
    host.wheelfix("check", prefix, *trace, env=env).succeeded()

    assert host.wheelfix(prefix, env=env).changes() == []
    verdicts.python(prefix, code).succeeded()
