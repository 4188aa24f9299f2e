import gc
import os
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


def pytest_configure():
    gc.set_threshold(10_000)  # Python's default spends much of the run looking for garbage.


def pytest_collection_finish():
    gc.freeze()  # The table and the collected tests live to the end.


def load_timing_models(apply=map):
    from simulator.timing import in_order, out_of_order
    from simulator.timing.compiled import compiled_run

    list(apply(compiled_run, [in_order.run, out_of_order.run]))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config):
    """Compiles the timing models side by side before the workers start, or each worker would compile its own."""
    folder = TemporaryDirectory(prefix="optab-cache-")
    config.add_cleanup(folder.cleanup)
    os.environ.setdefault("OPTAB_CACHE", folder.name)
    with ThreadPoolExecutor() as pool:
        load_timing_models(pool.map)


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ.setdefault("OPTAB_CACHE", str(tmp_path_factory.getbasetemp().parent / "optab-cache"))
    if "PYTEST_XDIST_WORKER" in os.environ:
        load_timing_models()  # Now, because a test that moves the cache would compile them again.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every oracle, so a skip there means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report
