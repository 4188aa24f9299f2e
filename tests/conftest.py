import gc
import os
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


def pytest_configure():
    gc.set_threshold(10_000)  # Python's default spends much of the run looking for garbage.


def pytest_collection_finish():
    gc.freeze()  # The table and the collected tests live to the end.


def load_timing_models():
    from simulator.native.routines import compiled
    from simulator.timing.cores import load_core
    from simulator.timing.model import Model, cold_parts

    for core in ("cortex-a53", "cortex-a72"):
        compiled(Model(cold_parts(load_core(core))).signature)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config):
    """Compiles the timing models before the workers start, or each worker would compile its own."""
    folder = TemporaryDirectory(prefix="optab-cache-")
    config.add_cleanup(folder.cleanup)
    os.environ.setdefault("OPTAB_CACHE", folder.name)
    load_timing_models()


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
