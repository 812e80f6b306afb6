"""Optuna's own sampler suites."""

import functools

import pytest
from optuna.testing import pytest_samplers

from tests.sweep import CLASSES


@pytest.fixture(params=CLASSES, ids=lambda cls: cls.__name__)
def sampler_class(request):
    return request.param


@pytest.mark.filterwarnings("ignore:The search space is exhausted")
class TestConformance(
    pytest_samplers.BasicSamplerTestCase,
    pytest_samplers.RelativeSamplerTestCase,
    pytest_samplers.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture
    def sampler(self, sampler_class):
        return functools.partial(sampler_class, seed=0)
