"""patcher/catalog/extra_rows.py, run as a maintainer would."""

import sys

from fixtures.command import ROOT
from fixtures.loader import run
from fixtures.wheels import PY3_TAG, make_wheel


def extra_rows(*wheels):
    return run([sys.executable, "-m", "patcher.catalog.extra_rows", *wheels], cwd=ROOT)


def release(folder, version, *names):
    requires = [
        *(f'{name}; sys_platform == "linux" and extra == "Math_Libs"' for name in names),
        'nvidia-npp; sys_platform == "win32" and extra == "Math_Libs"',
        'numpy; extra == "Math_Libs"',
    ]
    metadata = ["Provides-Extra: Math_Libs", "Provides-Extra: empty"]
    return make_wheel(
        folder, "kit", {}, version=version, tag=PY3_TAG, requires=requires, metadata=metadata
    )


def test_a_row_covers_the_releases_that_it_holds_for(tmp_path):
    wheels = [
        release(tmp_path, "13.10", "nvidia-cublas", "nvidia-cufft"),
        release(tmp_path, "13.0", "NVIDIA_cublas==13.*", "nvidia-curand"),
        release(tmp_path, "13.2", "nvidia-cublas", "nvidia-cufft"),
        release(tmp_path, "12.4", "nvidia-cublas-cu12", "nvidia-cufft-cu12"),
    ]
    assert extra_rows(*wheels).succeeded().splitlines() == [
        "kit\t==12.*\tmath-libs\tnvidia-cublas-cu12 nvidia-cufft-cu12",
        "kit\t==13.*\tmath-libs\tnvidia-cublas",
        "kit\t>=13.2,<14\tmath-libs\tnvidia-cufft",
        "kit\t>=13,<13.2\tmath-libs\tnvidia-curand",
    ]


def test_bad_input_is_named(tmp_path):
    for wheel, text in [
        (release(tmp_path, "1"), "no extra of these wheels"),
        (release(tmp_path, "2", "not a name"), "kit-2-py3-none"),
    ]:
        outcome = extra_rows(wheel)
        assert outcome.code == 2 and text in outcome.stderr, outcome
