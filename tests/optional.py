"""Test dependencies that some supported Python versions lack."""

import sys

import pytest


def import_onnxruntime():
    """Return the module, or skip the calling test or module with the cause."""
    is_built = sys.version_info < (3, 15)
    cause = "is not installed" if is_built else "has no build for Python 3.15"
    return pytest.importorskip("onnxruntime", reason=f"onnxruntime {cause}")
