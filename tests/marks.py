"""Marks for tests whose data provokes a warning that is tested elsewhere."""

import pytest


def _ignore_warnings(pattern):
    return pytest.mark.filterwarnings(f"ignore:.*{pattern}:ftree.errors.FtreeWarning")


ignore_unseen_warnings = _ignore_warnings("(unseen category|rows had a missing value)")
ignore_leak_warnings = _ignore_warnings("alone gives")
ignore_unpredicted_warnings = _ignore_warnings("never predict")
