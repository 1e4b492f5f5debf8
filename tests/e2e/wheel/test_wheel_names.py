"""The names of repaired wheels, and the files that they may replace."""

import stat
from pathlib import Path

import pytest

from fixtures.loader import run
from fixtures.tree import snapshot
from fixtures.wheels import NATIVE_TAG, PLATFORM
from tests.e2e.stage import LEAF, NOT_FOUND, ext, under

PLAIN = f"app-1.0-{NATIVE_TAG}.whl"


def build(stage, name: str, value: int) -> Path:
    """A wheel in dist/ that needs a repair, and whose module is then worth `value` + 2."""
    wheel = stage.app(ext(LEAF, value=value), under("app/lib", LEAF))
    (stage.folder / "dist").mkdir(exist_ok=True)
    return wheel.rename(stage.folder / "dist" / name)


@pytest.mark.parametrize(
    ("build_tag", "label"), [("", "cu128"), ("", "null"), ("7-", "x86_64_v3"), ("7-", "rocm6.4")]
)
def test_a_variant_replaces_only_itself(stage, label, build_tag):
    plain = build(stage, f"app-1.0-{build_tag}{NATIVE_TAG}.whl", 0)
    variant = build(stage, f"app-1.0-{build_tag}{NATIVE_TAG}-{label}.whl", 10)
    before = plain.read_bytes()
    stage.load(variant).failed(NOT_FOUND)

    assert stage.wheelfix.repair("-w", "dist", variant) == [variant]

    assert set(plain.parent.iterdir()) == {plain, variant}
    assert plain.read_bytes() == before
    assert stage.load(variant).succeeded() == "12"


@pytest.mark.parametrize("options", [[], ["-w", "dist"], ["--build-tag", "3"]], ids=" ".join)
def test_variants_of_one_release_stay_apart(stage, options):
    labels = {"": 0, "-cu128": 10}
    wheels = [build(stage, f"app-1.0-{NATIVE_TAG}{end}.whl", n) for end, n in labels.items()]
    outputs = stage.wheelfix.repair(*options, *wheels)
    stem = "app-1.0-3" if "--build-tag" in options else "app-1.0"
    assert [path.name for path in outputs] == [f"{stem}-{NATIVE_TAG}{end}.whl" for end in labels]
    assert [stage.load(path).succeeded() for path in outputs] == ["2", "12"]


@pytest.mark.parametrize("dry_run", [[], ["--dry-run"]])
@pytest.mark.parametrize(
    ("name", "other", "options"),
    [
        ("app-1.0.whl", PLAIN, []),
        ("download", PLAIN, []),
        (PLAIN, f"app-1.0-2-{NATIVE_TAG}.whl", ["--build-tag", "2"]),
    ],
)
def test_a_new_name_never_takes_the_place_of_another_wheel(stage, name, other, options, dry_run):
    renamed, _ = build(stage, name, 0), build(stage, other, 10)
    before = snapshot(renamed.parent)
    report = stage.wheelfix("-w", "dist", *options, *dry_run, renamed, expect=2)
    assert other in report.stderr
    assert snapshot(renamed.parent) == before


@pytest.mark.parametrize("mode", [0o600, 0o444, 0o664, 0o755], ids=oct)
def test_a_replaced_wheel_keeps_its_mode(stage, mode):
    wheel = build(stage, PLAIN, 0)
    wheel.chmod(mode)
    stage.wheelfix("-w", "dist", wheel, expect=0)
    assert stage.load(wheel).succeeded() == "2"
    assert stat.S_IMODE(wheel.stat().st_mode) == mode


@pytest.mark.parametrize("number", [2**32 - 1, 2**64 - 1, 10**30])
@pytest.mark.parametrize(
    "form", ["py3{}-none-{}", "cp3{}-abi3-{}", "cp39-abi3-manylinux_2_{}_x86_64"]
)
def test_a_huge_number_in_a_tag_ends_and_is_kept(stage, form, number):
    wheel = stage.cublas_user(tag=form.format(number, PLATFORM))
    done = run([stage.wheelfix.program, wheel], {}, cwd=stage.folder, timeout=20)
    assert done.code in (0, 1), str(done)
    assert [path.name for path in (stage.folder / "wheelhouse").iterdir()] == [wheel.name]
