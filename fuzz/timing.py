"""The timing model counts alike as native code and as plain Python, with its memo and without."""

import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, product
from random import Random
from zlib import crc32

import optab
from common.image import BASE_ADDRESS
from fuzz.confinement import confined, replaced
from fuzz.cores import core_seeds, mutate_core, read_core
from fuzz.target import Target
from fuzz.words import random_word
from isa.effects import effects
from simulator.timing.cores import Core
from simulator.timing.timing import Timing
from simulator.trace import header

_NEVER = 1 << 62
_CHANGES = 10  # To a core, in one mutation.
_NUMBER = re.compile(rb"(?<== )\d+")
_COMMON = "ldr x1, [x0]; str x1, [x0]; ldp q0, q1, [x0]; add x0, x0, x1; fmla v0.4s, v1.4s, v0.4s; b.ne .; bl .; ret"
_COMMON += "; ld1w {z0.s}, p0/z, [x0, z1.s, uxtw]; st1d {z0.d}, p0, [z1.d]"


def compile_model(core: Core) -> None:
    """Once in a process, and for longer than an input may take."""
    Timing(core, {}.__getitem__, compiled=True).consume(memoryview(array("Q")))


def _code(core: Core, random: Random) -> dict[int, int]:
    common, words, size = array("I", optab.assemble(_COMMON).text), list[int](), random.choice((3, 10, 40))
    while len(words) < size:
        word = random.choice(common) if random.random() < 0.5 else random_word(random)
        if (does := effects(word)) and does.feature in core.features:
            words.append(word)
    return {BASE_ADDRESS + 4 * index: word for index, word in enumerate(words)}


def _segments(code: dict[int, int], vector_bits: int, random: Random) -> Iterator[list[int]]:
    """Each branch and each access has a habit, so that states repeat, and now and then breaks it."""
    places, whim = list(code), random.choice((0, 0.02, 0.3))
    targets = {pc: random.choice((pc + 4, random.choice(places))) for pc in places}
    addresses = {pc: 0x1000_0000 + random.choice((0, 8, 60, 4096, random.getrandbits(24))) for pc in places}
    strides = {pc: random.choice((0, 0, 1, 8, -16, 64, 4096)) for pc in places}
    pc = BASE_ADDRESS
    while True:
        start, accesses = pc, []
        while pc in code and (does := effects(code[pc], vector_bits)):
            for lane in range(does.addresses):
                addresses[pc] += random.getrandbits(14) if random.random() < whim else strides[pc]
                accesses.append(0 if lane and random.random() < whim else addresses[pc])
            pc += 4
            if does.branch or random.random() < whim:
                break
        yield [header(start, (pc - start) // 4), *accesses]
        if does and does.branch:
            pc = random.choice(places) if random.random() < whim else targets[pc - 4]
        pc = pc if pc in code else BASE_ADDRESS


def _counts(core: Core, code: dict[int, int], traces: "list[array[int]]", compiled: bool, memo: bool) -> list[object]:
    timing, found = Timing(core, code.__getitem__, compiled), list[object]()
    for trace in traces:
        if memo and not compiled:
            timing._prepare_memo(len(trace))  # Left to itself, only native code keeps one.
        timing.consume(memoryview(trace))
        accounts = timing.accounts()
        assert sum(sum(account.breakdown.values()) for account in accounts.values()) == timing.cycles
        found.append((timing.cycles, timing.breakdown, timing.caches, timing.mispredicts, accounts))
        if len(trace) % 5 == 0:
            timing.restart()
        if len(trace) % 7 == 0:
            timing.forget_code()
    return found


def _valid_core(data: bytes) -> Core | None:
    with confined(), suppress(optab.Error):
        return read_core(data)
    return None


def check_timing(data: bytes) -> None:
    """The input is a core file, whose checksum seeds the code and its traces."""
    if (core := _valid_core(data)) is None:
        return
    compile_model(core)
    random = Random(crc32(data))
    code = _code(core, random)
    segments = _segments(code, core.vector_bits, random)
    traces = [array("Q", chain(*islice(segments, random.randrange(1, 30)))) for _ in range(4)]
    room, found = random.choice((8, 1024)), {}
    for compiled, memo in product((False, True), repeat=2):
        sizes = {"_WORTH_A_MEMO": 0 if memo else _NEVER, "_SMALLEST_MEMO": room, "_LARGEST_MEMO": 4 * room}
        with replaced("simulator.timing", **sizes), confined():
            found[compiled, memo] = _counts(core, code, traces, compiled, memo)
        assert found[compiled, memo] == found[False, False], f"the counts change with {compiled=}, {memo=}"


def _renumbered(data: bytes, random: Random) -> bytes:
    if not (numbers := list(_NUMBER.finditer(data))):
        return data
    old = random.choice(numbers)
    new = random.choice((random.randrange(6), random.randrange(40), 1 << random.randrange(13)))
    return b"%b%d%b" % (data[: old.start()], new, data[old.end() :])


def mutate_valid_core(data: bytes, random: Random) -> bytes:
    """A file has hundreds of figures and a trace meets few of them, so many are changed at once."""
    for _ in range(_CHANGES):
        changed = (mutate_core if random.random() < 0.2 else _renumbered)(data, random)
        data = changed if _valid_core(changed) else data
    return data


TIMING = Target(check_timing, core_seeds, mutate_valid_core)
