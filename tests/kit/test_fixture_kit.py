"""The other tests trust the kit's judges, so each is shown here to be able to fail."""

import pytest

from fixtures.binaries import Library, Module, Program
from fixtures.driver import write_driver
from fixtures.environment import INSTALLERS
from fixtures.loader import run, run_isolated
from fixtures.record import installed_record_problems, wheel_record_problems
from fixtures.tree import differences, snapshot, write_tree
from fixtures.wheels import PY3_TAG, make_wheel, read_members

LEAF = Library("libleaf.so.1", exports=["leaf"], value=40)


@pytest.mark.parametrize("installer", INSTALLERS)
def test_only_the_split_layout_separates_purelib_from_platlib(
    tmp_path, split_env, plain_env, installer
):
    module = Module("ext", needs=[LEAF], imports=["leaf"], value=2, rpath="$ORIGIN/leaf")
    wheels = [
        make_wheel(tmp_path, "ext", {"ext.so": module}),
        make_wheel(tmp_path, "leaf", {"leaf/libleaf.so.1": LEAF}, tag=PY3_TAG, purelib=True),
    ]
    split_env.install(*wheels, installer=installer)
    plain_env.install(*wheels, installer=installer)

    assert (split_env.platlib / "ext.so").exists()
    assert (split_env.purelib / "leaf/libleaf.so.1").exists()
    split_env.run("import ext").failed("libleaf.so.1: cannot open shared object file")
    assert plain_env.run("import ext; print(ext.value())").succeeded() == "42"


def test_the_judge_ignores_the_callers_library_path(tmp_path, monkeypatch):
    LEAF.write(tmp_path / "libleaf.so.1")
    program = Program(needs=["libleaf.so.1"], imports=["leaf"]).write(tmp_path / "program")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))

    run_isolated(program).failed("libleaf.so.1")
    assert run_isolated(program, env={"LD_LIBRARY_PATH": tmp_path}).succeeded() == "40"


def test_the_judge_does_not_read_the_loaders_cache(tmp_path):
    program = Program().write(tmp_path / "program")

    assert "ld.so.cache" in run([program], {"LD_DEBUG": "libs"}).stderr
    assert "ld.so.cache" not in run_isolated(program, env={"LD_DEBUG": "libs"}).stderr


def test_an_opened_name_is_in_the_file_only_if_asked_for(tmp_path):
    program = Program(opens=["libleaf.so.1"], strings=["other"], runpath="$ORIGIN")
    assert b"libleaf" not in program.compile()
    assert b"other\0" in program.compile()

    run_isolated(program.write(tmp_path / "program")).failed("libleaf.so.1: cannot open")
    LEAF.write(tmp_path / "libleaf.so.1")
    run_isolated(tmp_path / "program").succeeded()


def test_symbol_versions_come_from_the_needed_library(tmp_path):
    def leaf(version):
        return Library("libleaf.so.1", exports=["leaf"], version_script=version + " { leaf; };")

    program = Program(needs=[leaf("NEW")], imports=["leaf"], runpath="$ORIGIN")
    write_tree(tmp_path, {"program": program, "libleaf.so.1": leaf("OLD")})

    run_isolated(tmp_path / "program").failed("version `NEW' not found")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("a.py,sha256=", "a.py,sha256=x", "a.py: listed as"),
        (",5\n", ",6\n", "a.py: listed as"),
        ("a.py,", "b.py,", "a.py: not listed"),
        ("a.py,", "b.py,", "b.py: listed but absent"),
        ("a.py,", "a.py,,\na.py,", "2 times"),
        ("a.py,", "\na.py,", "malformed"),
        ("RECORD,,", "RECORD,,1", "RECORD: listed as"),
    ],
)
def test_the_record_checker_sees_each_fault(tmp_path, old, new, problem):
    good = make_wheel(tmp_path / "good", "a", {"a.py": "x = 1"})
    record = read_members(good)["a-1.0.dist-info/RECORD"].decode().replace(old, new)
    bad = make_wheel(tmp_path / "bad", "a", {"a.py": "x = 1", ".dist-info/RECORD": record})

    assert wheel_record_problems(good) == []
    assert problem in "\n".join(wheel_record_problems(bad))


def test_the_record_checker_sees_a_changed_installation(tmp_path, plain_env):
    plain_env.install(make_wheel(tmp_path, "a", {"a.py": "x = 1", ".data/scripts/a": Program()}))
    assert installed_record_problems(plain_env.purelib) == []

    (plain_env.purelib / "a.py").write_text("x = 2")
    (plain_env.prefix / "bin/a").unlink()
    assert len(installed_record_problems(plain_env.purelib)) == 2


def test_a_snapshot_sees_names_modes_bytes_and_links(tmp_path):
    write_tree(tmp_path, dict.fromkeys(["bytes", "gone", "mode", "same"], "text"))
    (tmp_path / "link").symlink_to("same")
    before = snapshot(tmp_path)

    (tmp_path / "bytes").write_text("test")
    (tmp_path / "folder").mkdir()
    (tmp_path / "gone").unlink()
    (tmp_path / "link").unlink()
    (tmp_path / "link").symlink_to("mode")
    (tmp_path / "mode").chmod(0o600)

    assert differences(before, snapshot(tmp_path)) == ["bytes", "folder", "gone", "link", "mode"]


def test_the_driver_reports_one_device(tmp_path, plain_env):
    folder = write_driver(tmp_path / "driver", ["cuInit", "cuLaunchKernel"])
    code = """
from ctypes import *
cuda, count = CDLL("libcuda.so.1"), c_int()
print(cuda.cuInit(0), cuda.cuDeviceGetCount(byref(count)), count.value, cuda.cuLaunchKernel())
"""
    assert plain_env.run(code, env={"LD_LIBRARY_PATH": folder}).succeeded() == "0 0 1 34"
