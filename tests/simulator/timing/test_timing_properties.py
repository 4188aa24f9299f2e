"""What holds for any program on any core. test_random_programs.py checks that the engines give one count."""

import os
from collections import Counter, defaultdict
from random import Random

import pytest

import optab
from isa.effects import effects
from isa.registers import NZCV
from simulator.process.process import Process
from simulator.timing.cores import core_names, load_core
from simulator.timing.cores.core import Branches, Cost, InFlight, MemoryFigures, OutOfOrder
from simulator.timing.timing import Timing
from tests.simulator.random_programs import DATA, access, computation, program
from tests.strategies import scaled


@pytest.fixture(params=core_names())
def core(request):
    return load_core(request.param)


@pytest.fixture(params=range(scaled(4)))
def random(request, core):
    return Random(f"{os.environ.get('OPTAB_SEED', '')} {core.name} {request.param}")


def timed(image, core, compiled=False, runs=1):
    process = Process(image, core)
    process.cpu.timing = Timing(core, process.memory.code.__getitem__, compiled)
    for _ in range(runs):
        process.start()
        process.run()
    return process.cpu


def counts(timing):
    return timing.cycles, timing.accounts(), timing.caches, timing.mispredicts


def least_slots(cpu):
    """One for each instruction, but for those that may share the slot of the one before."""
    core, accounts = cpu.core, cpu.timing.accounts()
    shares = core.out_of_order and core.out_of_order.pair_slots == 1
    costs = {pc: core.cost((does := effects(cpu.memory.code[pc])).timing, does.traits) for pc in accounts}
    return sum(account.executed for pc, account in accounts.items() if not (shares and costs[pc].ends_pair))


def longest_chain(words, core):
    """The cycles that a core of unlimited width would need, with no misses and nothing carried through memory."""
    ready = defaultdict(lambda: -1)
    last = None
    for does in map(effects, words):
        cost = core.cost(does.timing, does.traits)
        needed = defaultdict(int, cost.reads)
        needed["accumulator"] = needed["value"] if cost.accumulate is None else cost.latency - cost.accumulate
        start = max(
            [-cost.early, *(ready[register] - needed[role] for register, role in does.reads if register <= NZCV)]
        )
        if last and cost.ends_pair and cost.ends_pair == last.starts_pair:  # It may be fused, and take no time.
            cost = cost._replace(latency=0)
        last = cost
        for write in does.writes:
            if write.role == "base":  # It waits for nothing but the address.
                addressed = max(ready[register] for register, role in does.reads if role == "address")
                ready[write.register] = addressed + cost.writeback
            else:
                ready[write.register] = start + cost.latency
    return max(cycle for register, cycle in ready.items() if register <= NZCV)


def test_every_cycle_has_one_cause_and_one_instruction(core, random):
    cpu = timed(optab.assemble(program(random, core)).image, core)
    accounts = cpu.timing.accounts().values()
    assert min(cycles for account in accounts for cycles in account.breakdown.values()) >= 0
    assert sum((Counter(account.breakdown) for account in accounts), Counter()) == Counter(cpu.timing.breakdown)
    assert sum(cpu.timing.breakdown.values()) == cpu.timing.cycles
    assert sum(account.executed for account in accounts) == cpu.instructions
    assert cpu.timing.breakdown["issue"] * core.width >= least_slots(cpu)


def test_the_compiled_model_agrees_with_its_source(core, random):
    image = optab.assemble(program(random, core)).image
    assert counts(timed(image, core, compiled=True).timing) == counts(timed(image, core).timing)


def test_warm_code_is_no_faster_than_its_width_or_its_longest_chain(core, random):
    for length in (3, 10, 30, 200):
        body = [access(random) if random.random() < 0.2 else computation(random, core) for _ in range(length)]
        source = [f"adr x{DATA}, data + 4096", *body, ".data", ".balign 64", "data: .space 8192"]
        assembled = optab.assemble("\n".join(source))
        cpu = timed(assembled.image, core, runs=2)
        assert cpu.timing.cycles >= least_slots(cpu) / core.width
        assert cpu.timing.cycles >= longest_chain(memoryview(assembled.text).cast("I"), core)


KEYS = [
    "width",
    "caches.line",
    *(f"caches.l1d.{key}" for key in ("kib", "ways", "miss")),
    *(f"branches.{key}" for key in Branches._fields),
    *(f"memory.{key}" for key in MemoryFigures._fields),
    *(f"out_of_order.{key}" for key in OutOfOrder._fields),
    *(f"out_of_order.in_flight.{key}" for key in InFlight._fields),
    *(f"out_of_order.{key}.integer" for key in ("shared_queues", "dispatch_limits")),
    *("caches.l1d.bandwidth", "tlb.page", "tlb.l1.entries", "tlb.l1.ways", "tlb.l2.miss", "counter_waits"),
    *(f"classes.load.{key}" for key in (*Cost._fields, "reads.address")),
]
WALK = """
        mov x2, #6
1:      ldp q0, q1, [sp, #-80]!
        ldur x1, [sp, #31]
        stur x1, [sp, #63]
        bl 2f
        subs x2, x2, #1
        b.ne 1b
        b 3f
2:      ret
3:      nop
"""


@pytest.mark.parametrize("base", ["cortex-a53", "neoverse-n1"])
@pytest.mark.parametrize("key", KEYS)
def test_an_extreme_figure_is_refused_by_name_or_runs(tmp_path, base, key):
    """In plain Python, where an index past an array's end raises. Compiled code would not notice."""
    image, path = optab.assemble(WALK).image, tmp_path / "mine.toml"
    for value in (-4096, -1, 0, 1, 3, 64, 4096, 1 << 62, 1 << 64, 1.5):
        path.write_text(f'extends = "{base}"\n{key} = {value}')
        try:
            core = load_core(path)
        except optab.Error as error:
            assert f"error: {key.split('.')[0]}" in str(error)
            continue
        cpu = timed(image, core)
        assert min(cpu.timing.breakdown.values()) >= 0
        assert sum(cpu.timing.breakdown.values()) == cpu.timing.cycles >= cpu.instructions / core.width
