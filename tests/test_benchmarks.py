"""The speed benchmark's first runs are first runs, and it leaves no program out."""

import pytest

from benchmarks.peers import caches
from benchmarks.peers.programs import LARGE, NAMES, PROGRAMS, SCALABLE, SMALL
from benchmarks.peers.workshop import Workshop


class LoggingShop(Workshop):
    """Each run adds its program to one entry that all share."""

    def optab(self, command, executable, flag, core, *rest, cache):
        with (cache / "log").open("a") as log:
            log.write(f"{executable}@{core}\n")


def test_a_first_run_meets_what_each_other_program_left_and_nothing_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(caches, "built", lambda shop, name: name)
    shop = LoggingShop(tmp_path)
    for core in ("none", "cortex-a53", "none"):
        for name in NAMES:
            with caches.warmed_by_others(shop, name, [*LARGE], core) as cache:
                found = (cache / "log").read_text().split()
                assert sorted(found) == sorted(f"{other}@{core}" for other in LARGE if other != name)
                shop.optab("run", name, "--core", core, cache=cache)


@pytest.mark.parametrize(
    ("folder", "names"), [(PROGRAMS, SMALL), (PROGRAMS / "large", LARGE), (PROGRAMS / "sve", SCALABLE)]
)
def test_every_source_is_measured(folder, names):
    assert {source.stem for source in folder.glob("*.c*")} == {*names}
