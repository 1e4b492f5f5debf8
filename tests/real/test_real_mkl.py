"""mkl_random bundles MKL's dispatcher, while the rest of MKL installs to the prefix's lib."""

import pytest

from tests.real import stacks
from tests.real.downloads import pick

pytestmark = pytest.mark.real

DRAW = "import mkl_random; print(mkl_random.rand())"


@pytest.mark.parametrize("split", [True, False], ids=["split", "plain"])
def test_mkl_random_draws_a_number(lab, way, split):
    wheels = stacks.mkl_random()
    environment = lab.environment(wheels, split=split)
    environment.run(DRAW).failed("Cannot load libmkl_core.so.2")

    lab.repair(way, environment, pick(wheels, "mkl_random"))

    assert 0 <= float(environment.run(DRAW).succeeded()) < 1
