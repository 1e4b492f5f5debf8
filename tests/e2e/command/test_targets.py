"""How the arguments become targets."""

import re
import shutil
from pathlib import Path

import pytest

from fixtures.tree import write_tree
from fixtures.wheels import PY3_TAG
from tests.e2e.stage import CUBLAS, EXT, IMPORT, LEAF, PYTHON, dynamic, ext, only, run_in


def targets(report) -> list[tuple[str, str]]:
    return [(target["type"], target["path"]) for target in report.json["targets"]]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["a-1.dist-info/METADATA"], [("site", "")]),
        (["a.egg-info/PKG-INFO"], [("site", "")]),
        (["a-1.egg-info"], [("site", "")]),
        (["a-1.dist-info/METADATA", "lib/python3.9/site-packages/x", "W"], [("site", "")]),
        (["lib/python3.9/site-packages/x", "W"], [("site", "/lib/python3.9/site-packages")]),
        (["local/lib/python3.9/dist-packages/x"], [("site", "/local/lib/python3.9/dist-packages")]),
        (
            ["lib/python3.13t/site-packages/x", "lib64/pypy3.9/site-packages/x"],
            [("site", "/lib/python3.13t/site-packages"), ("site", "/lib64/pypy3.9/site-packages")],
        ),
        (["W", "README"], [("wheel", "/W")]),
        (["deeper/W", "README"], [("folder", "")]),
        ([], [("folder", "")]),
    ],
)
def test_a_folder_is_the_first_kind_that_fits(stage, tmp_path, healthy, paths, expected):
    """W stands for a wheel."""
    (tmp_path / "t").mkdir()
    files = {re.sub("W$", healthy.name, path): healthy if path[-1] == "W" else "" for path in paths}
    write_tree(tmp_path / "t", files)
    report = stage.check("t", expect=0)
    assert targets(report) == [
        (kind, "t" + re.sub("W$", healthy.name, end)) for kind, end in expected
    ]


def test_files_are_known_by_their_contents(stage, tmp_path, healthy):
    write_tree(tmp_path, {"download": healthy, "program.bin": LEAF})
    report = stage.check("download", "program.bin", expect=0)
    assert targets(report) == [("wheel", "download"), ("file", "program.bin")]


def test_a_target_that_is_named_twice_counts_once(stage, tmp_path, curable):
    (tmp_path / "link.whl").symlink_to(curable)
    report = stage.wheelfix("--json", curable, curable.parent, "link.whl", expect=0)
    assert targets(report) == [("wheel", str(curable))]


def test_a_target_can_be_named_like_a_command_or_an_option(stage, tmp_path, curable):
    for name in ("check", "-n"):
        shutil.copytree(curable.parent, tmp_path / name)
    for words in (["check", "check"], ["check", "--", "-n"]):
        assert stage.wheelfix("--json", *words, expect=1).target["type"] == "wheel"
    assert stage.wheelfix("--json", "--", "check", expect=0).target["status"] == "repaired"


def test_a_wheel_and_an_environment_in_one_run(stage, curable):
    site = stage.site(curable)
    report = stage.wheelfix("--json", stage.cublas(), site, expect=0)
    assert [target["status"] for target in report.json["targets"]] == ["repaired", "repaired"]
    assert run_in(site).succeeded() == "2"


def test_python_gives_a_wheel_its_version(stage, plain_env):
    repaired = stage.repaired(stage.cublas_user(tag=PY3_TAG), "--python", str(plain_env.python))
    assert re.findall(r"python3[^/]*", ":".join(dynamic(repaired, EXT).entries)) == [PYTHON]


def test_an_interpreter_named_as_a_file_is_no_all_clear(stage, tmp_path):
    python = shutil.copy("/bin/true", tmp_path / "python3")
    assert "--python" in only(stage.check(python, expect=0))["fix"]


def test_python_brings_the_installed_folders_of_pythonpath(stage, plain_env, tmp_path):
    folders = [stage.site(stage.app(ext(CUBLAS))), stage.site(stage.cublas())]
    sources = write_tree(tmp_path / "src", {"mine.egg-info/PKG-INFO": "", "a.so": ext(LEAF)})
    env = {"PYTHONPATH": ":".join(map(str, [*folders, sources, "", "absent"]))}
    plain_env.run(IMPORT, env=env).failed("libcublas.so.11")

    report = stage.wheelfix("--json", "--python", plain_env.python, env=env, expect=0)

    assert plain_env.run(IMPORT, env=env).succeeded() == "40"
    paths = [Path(target["path"]) for target in report.json["targets"]]
    assert paths == [plain_env.purelib, *folders]


def test_a_folder_that_holds_an_environment_points_to_it(stage, tmp_path, curable):
    stage.install(curable).prefix.rename(tmp_path / "dist1" / "env")
    curable.unlink()
    finding = only(stage.check("dist1", expect=1), code="doubtful-target")
    assert finding["fix"] == "name dist1/env instead"
    assert "environment dist1/env," in stage.wheelfix("dist1", expect=2).stderr
