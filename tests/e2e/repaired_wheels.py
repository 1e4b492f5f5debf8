"""What the tests of wheel repairs share."""

from dataclasses import replace

from fixtures.binaries import Library
from tests.e2e.stage import LEAF

WHEEL = "app-1.0.dist-info/WHEEL"
CURAND = Library("libcurand.so.10", exports=["curand"])


def leaf_worth(value: int) -> Library:
    return replace(LEAF, value=value)


def cudart(major: int) -> Library:
    return Library("libcudart.so.11.0" if major == 11 else f"libcudart.so.{major}")


def only_alias(report) -> str:
    (change,) = report.changes(kind="alias")
    return change["file"]
