"""Modules that take a table of pointers from another release than they were built for.

The stand-in here has only the strings. The real NumPy judges in tests/real/test_real_verdicts.py.
"""

import pytest

from fixtures.binaries import Library
from tests.e2e.imported import module
from tests.e2e.stage import only, under

OLD = ["module compiled against ABI version 0x%x but this version of numpy is 0x%x"]
NEW = [*OLD, "numpy._core._multiarray_umath"]
CAPSULE = "extern void PyCapsule_GetPointer(void); void *opener = PyCapsule_GetPointer;"


def severities(scene, members, version):
    scene.add("numpy", {"numpy/__init__.py": ""}, version=version)
    scene.add("p", members)
    report = scene.stage.wheelfix("check", "--json", scene.prefix)
    return [finding["severity"] for finding in report.findings(code="wrong-build")]


@pytest.mark.parametrize(
    ("strings", "version", "expected"),
    [
        (OLD, "2.0.0rc1", ["error"]),
        (OLD, "2.4.6", ["error"]),
        (OLD, "1.26.4", []),
        (NEW, "2.4.6", []),
        ([], "2.4.6", []),
    ],
)
def test_a_module(scene, strings, version, expected):
    members = {"p/m.so": module(strings=strings, source=CAPSULE)}
    assert severities(scene, members, version) == expected


def test_a_library_may_never_ask_for_the_table(scene):
    library = Library("libglue.so", exports=["glue"], strings=OLD, source=CAPSULE)
    members = {"p/m.so": module(library, runpath="$ORIGIN"), **under("p", library)}
    assert severities(scene, members, "2.4.6") == ["warning"]


def test_a_declared_range_gives_the_command(scene):
    scene.add("numpy", {"numpy/__init__.py": ""}, version="2.4.6")
    scene.add("p", {"p/m.so": module(strings=OLD, source=CAPSULE)}, requires=["numpy<2"])
    finding = only(scene.stage.check(scene.prefix, expect=1), code="wrong-build")
    assert finding["commands"][0][-1] == "numpy<2"
