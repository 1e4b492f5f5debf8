"""The aliases that a repair adds in place."""

from fixtures.binaries import Library, Module, Program
from fixtures.driver import write_driver
from fixtures.loader import Outcome, run_isolated
from fixtures.record import installed_record_problems
from fixtures.tree import snapshot, write_tree
from fixtures.wheels import make_wheel
from tests.e2e.installed import IMPORT, PYTHON, assert_round_trip, nvidia_wheel

BUILTINS = "libnvrtc-builtins.so.11.7"
NVRTC_FILES = {
    "libnvrtc.so.11.2": Library("libnvrtc.so.11.2", opens=[BUILTINS], strings=[BUILTINS]),
    "libnvrtc-builtins-4730a239.so.11.7": Library("libnvrtc-builtins-4730a239.so.11.7"),
}
CUDNN = Library(
    "libcudnn_cnn_infer.so.8",
    opens=["libcuda.so", "libnvrtc.so"],
    strings=["libcuda.so", "libnvrtc.so"],
    exports=["cudnn"],
    value=42,
    runpath="$ORIGIN",
)


def test_the_builtins_and_cudnn_aliases(wheelfix, split_env, tmp_path):
    nvrtc_files = {f"nvidia/cuda_nvrtc/lib/{name}": file for name, file in NVRTC_FILES.items()}
    rpath = "$ORIGIN/../nvidia/cudnn/lib"
    module = Module("_ext", needs=[CUDNN], imports=["cudnn"], runpath=rpath)
    requires = ["nvidia-cudnn-cu11", "nvidia-cuda-nvrtc-cu11"]
    split_env.install(
        make_wheel(tmp_path, "example", {"example/_ext.so": module}, requires=requires),
        nvidia_wheel(tmp_path, "cudnn", {f"nvidia/cudnn/lib/{CUDNN.soname}": CUDNN}),
        nvidia_wheel(tmp_path, "cuda-nvrtc", nvrtc_files),
    )
    driver = {"LD_LIBRARY_PATH": write_driver(tmp_path / "driver")}

    def load() -> Outcome:
        assert installed_record_problems(split_env.purelib) == []
        return split_env.run(IMPORT, env=driver)

    assert_round_trip(wheelfix, split_env.prefix, load, split_env.prefix)
    wheelfix(split_env.prefix, expect=0)
    split_env.uninstall(*requires)
    assert not (split_env.purelib / "nvidia").exists()


def test_the_builtins_and_cudnn_aliases_in_a_conda_lib(wheelfix, tmp_path):
    prefix = write_tree(tmp_path / "conda", {"conda-meta/history": ""})
    lib = write_tree(prefix / "lib", {"libcudnn_cnn_infer.so.8.5.0": CUDNN, **NVRTC_FILES})
    (lib / "libcudnn_cnn_infer.so.8").symlink_to("libcudnn_cnn_infer.so.8.5.0")
    (lib / PYTHON / "site-packages").mkdir(parents=True)
    program = Program(needs=[CUDNN], imports=["cudnn"], runpath=str(lib)).write(tmp_path / "tool")
    driver = {"LD_LIBRARY_PATH": write_driver(tmp_path / "driver")}
    before = snapshot(prefix)

    run_isolated(program, env=driver).failed("libcuda.so")
    wheelfix("--force", lib, expect=0)
    assert run_isolated(program, env=driver).succeeded() == "42"
    assert (lib / "libcudnn_cnn_infer.so.8").is_symlink()
    wheelfix("undo", "--force", lib, expect=0)
    assert snapshot(prefix) == before
