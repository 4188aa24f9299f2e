"""Runs a program on a core from which some limits have been taken away."""

from simulator.process.process import Process
from simulator.timing.cores.core import InFlight, TimingClass


def cycles_on(core, program):
    """Of the second run, when the caches are warm."""
    process = Process(program.image, core)
    for _ in range(2):
        process.cpu.timing.restart()
        process.start()
        process.run()
    return process.cpu.timing.cycles


def _with_costs(core, **fields):
    classes = {
        name: TimingClass(cost._replace(**fields), tuple((traits, {**own, **fields}) for traits, own in overrides))
        for name, (cost, overrides) in core.classes.items()
    }
    return core._replace(classes=classes)


def _with_figures(core, **figures):
    return core._replace(out_of_order=core.out_of_order._replace(**figures)) if core.out_of_order else core


def without_chains(core):
    quick = _with_costs(core, latency=0, accumulate=None, reads={}, writeback=0, writeback_value=None, chase=0)
    return _with_figures(quick._replace(memory=core.memory._replace(forward=0, forward_failed=0)), load_lag=0)


def without_pipes(core):
    """A base register's update must have some pipe, so it gets many."""
    roomy = _with_costs(core, uses={}, yields=False)._replace(pipes={"base": tuple(range(16))})
    groups = {"queues": {}, "shared_queues": {}, "dispatch_limits": {}, "address_pipes": (), "wide_pairs": ()}
    return _with_figures(roomy, writeback="base", **groups)


def without_width(core):
    wide = _with_costs(core, slot="any")._replace(width=64)
    return _with_figures(wide, window=1024, in_flight=InFlight())


def without_memory(core):
    return core._replace(caches={}, tlbs={}, memory=core.memory._replace(load_boundary=4096, store_boundary=4096))


def without_branches(core):
    free = {"mispredict": 0, "taken_interval": 0, "far_interval": 0, "ends_group": False}
    return core._replace(branches=core.branches._replace(**free))


WITHOUT = {
    "chain": without_chains,
    "pipes": without_pipes,
    "width": without_width,
    "memory": without_memory,
    "branches": without_branches,
}


def with_only(limit, core):
    for name, without in WITHOUT.items():
        core = core if name == limit else without(core)
    return core
