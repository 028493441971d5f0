"""Experiments: a spec, the runner, and the result."""
