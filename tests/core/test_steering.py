import numpy as np
import pytest

from ftree.core.steering import balanced


@pytest.mark.parametrize("scale", [1, 2.0**-400, 2.0**400])
def test_balanced_weights_are_the_same_at_any_scale(scale):
    assert balanced(np.array([1.0, 4.0]) * scale) == [2.5, 0.625]
