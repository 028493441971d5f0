import gc
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    database=None,
    phases=[Phase.explicit, Phase.generate],  # tables come from seeds, which don't shrink
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=1500)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--require-dependencies",
        action="store_true",
        help="fail a test that would skip because a package or a program is not installed",
    )


def fail_if_dependency_is_missing(report, config):
    is_skipped = report.skipped and not hasattr(report, "wasxfail")
    if is_skipped and config.getoption("--require-dependencies"):
        _, _, reason = report.longrepr
        if re.search("not installed|could not import|has no build", reason):
            report.outcome = "failed"
            report.longrepr = f"--require-dependencies: {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return fail_if_dependency_is_missing((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return fail_if_dependency_is_missing((yield), collector.config)


@pytest.fixture(scope="session")
def example_data():
    return Path(__file__).parent.parent / "specs" / "data"


@pytest.fixture(autouse=True)
def unfreeze_garbage_collector():
    """Commands call `gc.freeze`, which hides objects from Hypothesis' `gc.get_referrers` check."""
    yield
    gc.unfreeze()
