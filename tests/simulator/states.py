"""Register states for one instruction, rich in the values at which arithmetic goes wrong."""

from array import array
from functools import cache
from random import Random
from typing import NamedTuple

from isa import registers
from isa.effects import effects
from isa.primitives import Kind, Primitive
from isa.registers import FPSR_BITS
from simulator.execution.arena import slot
from simulator.execution.steps import prepare

DATA, DATA_SIZE = 0x1000_0F00, 512  # Where loads and stores are aimed. It straddles two pages.
QC, IXC = 1 << 27, 1 << 4  # FPSR's flags for saturation and for an inexact result.
_FRACTION_BITS = {16: 10, 32: 23, 64: 52}
_FPCR_MODES = (19, 22, 23, 24, 25, 26)  # FZ16, the rounding mode, FZ, DN and AHP.
_COMPILED_MODES = (19, 24, 25)


class State(NamedTuple):
    slots: array  # As in simulator/execution/arena.py.
    data: bytes

    def __getitem__(self, register):
        index = slot(register)
        return self.slots[index] | (self.slots[index + 1] << 64 if registers.is_vector(register) else 0)


def _integer(bits, random):
    top = 1 << bits - 1
    power = 1 << random.randrange(bits)
    small = random.randint(-bits - 2, bits + 2)
    tie = (random.getrandbits(random.choice((11, 24, 53))) << 1 | 1) << random.randrange(11)
    return random.choice((0, 1, -1, top, top - 1, top + 1, small, small, power, power - 1, -power, tie)) % (2 * top)


def _float(bits, random):
    places = _FRACTION_BITS[bits]
    highest = (1 << bits - 1 - places) - 1
    bias, quiet, noise = highest >> 1, 1 << places - 1, random.getrandbits(places)
    cut = random.randrange(places)
    tie = (noise >> cut | 1) << cut
    whole = random.randrange(places)
    fraction = random.choice((0, 1, 2 * quiet - 1, noise, tie))
    # Powers of two at which an integer or a narrower format ends.
    limit = random.choice((-150, -149, -127, -126, -25, -24, -15, -14, 15, 16, 31, 32, 63, 64, 127, 128))
    exponent, fraction = random.choice(
        (
            (0, 0),
            (0, fraction),
            (highest, 0),
            (highest, quiet | noise),
            (highest, noise & quiet - 1 or 1),
            (random.choice((1, 2, highest - 1, bias // 2, bias + bias // 2)), fraction),
            (bias + whole, (noise >> places - 1 - whole | 1) << places - 1 - whole),  # An integer and a half.
            (bias + random.randint(-2, 2), fraction),
            (bias + random.randint(-places - 2, places + 2), fraction),
            (min(max(bias + limit, 0), highest - 1), fraction),
        )
    )
    return random.getrandbits(1) << bits - 1 | exponent << places | fraction


def _exceptional(bits, random):
    """A NaN, an infinity or a zero. Which NaN wins shows only when several meet."""
    places = _FRACTION_BITS[bits]
    infinity = (1 << bits - 1) - (1 << places)
    nan = infinity | random.getrandbits(places)
    return random.getrandbits(1) << bits - 1 | random.choice((nan, nan, nan, infinity, 0))


def _ordinary(bits, random):
    """Any integer, and as a float one between 1/2 and 2."""
    if bits not in _FRACTION_BITS:
        return random.getrandbits(bits)
    places = _FRACTION_BITS[bits]
    return random.getrandbits(1) << bits - 1 | (1 << bits - 2) - 1 - random.getrandbits(places + 1)


def _mixed(bits, random):
    return random.choice((_integer, _float, _ordinary))(bits, random) if bits in _FRACTION_BITS else _integer(8, random)


@cache
def _pool(kind, bits):
    random = Random(bits)
    draw = kind if bits in _FRACTION_BITS or kind not in (_float, _exceptional) else _integer
    return [draw(bits, random).to_bytes(bits // 8, "little") for _ in range(4096)]


def nodes_of(does):
    pending = [write.value for write in does.writes]
    pending += [does.discarded] if does.discarded else []
    pending += [does.store.value] if does.store else []
    pending += [node for node in (does.branch.target, does.branch.condition) if node] if does.branch else []
    seen = {}
    while pending:
        node = pending.pop()
        if node not in seen:
            seen[node] = None
            pending += node.inputs
    return list(seen)


@cache
def _appetite(word):
    """The kinds of value that suit a word, and the lane width at which it reads each register."""
    nodes = nodes_of(effects(word))
    floating = any(Kind.FLOAT in (*node.op.takes, node.op.gives) for node in nodes)
    kinds = (_float, _float, _exceptional, _mixed, _ordinary) if floating else (_integer, _integer, _mixed, _ordinary)
    widths = {node.detail: node.bits for node in nodes if node.op == Primitive.READ}
    used = [node.bits for node in nodes if node.bits in (8, 16, 32, 64)] or [64]
    return kinds, widths, used


def draw_state(word, pc, random, modes):
    """With `modes`, FPCR is random too. None if the word's access could not be aimed at DATA."""
    does = effects(word)
    slots = array("Q", random.randbytes(8 * slot(registers.COUNT)))
    kinds, widths, used = _appetite(word)
    kind, previous, data = random.choice(kinds), None, random.randbytes(DATA_SIZE)
    for register in dict.fromkeys(register for register, _ in does.reads if register < registers.NZCV):
        bits = widths.get(register)
        bits = bits if bits in used and random.random() < 0.8 else random.choice(used)
        value = b"".join(random.choices(_pool(kind, bits), k=128 // bits))
        previous = value = previous if previous and random.random() < 0.12 else value
        count = 2 if registers.is_vector(register) else 1
        slots[slot(register) : slot(register) + count] = array("Q", value)[:count]
    if previous and does.access and does.access.loads and does.access.stores and random.random() < 0.5:
        # Compare-and-swap must sometimes find what it expects.
        expected = slots[slot(random.choice(does.reads)[0])]
        data = (expected.to_bytes(8, "little")[: does.access.size] * DATA_SIZE)[:DATA_SIZE]
    slots[slot(registers.NZCV)] = random.getrandbits(4)
    fields = random.choice((_FPCR_MODES, _FPCR_MODES, _COMPILED_MODES)) if modes else ()
    slots[slot(registers.FPCR)] = sum(random.getrandbits(1) << bit for bit in fields)
    slots[slot(registers.FPSR)] = random.choice((0, 0, IXC, IXC, random.getrandbits(32) & FPSR_BITS))
    slots[slot(registers.MONITOR)] = 0
    return State(slots, data) if _aim(word, pc, slots, random) else None


class _Probe:
    """A memory that only lets an instruction say where it would go."""

    def load(self, address, size):
        return 0

    def store(self, address, size, value):
        pass


def outcome_of(word, pc, slots):
    """The address that a word accesses or branches to, if any."""
    return prepare(word).step(array("Q", slots), _Probe(), pc)


def _aim(word, pc, slots, random):
    does = effects(word)
    bases = [register for register, role in does.reads if role == "address"]
    if not does.access or not bases:
        return not does.store  # A literal is in reach as it is, but dc zva of the zero register is not.
    base = bases[0]
    aligned = -64 if does.alignments and base != registers.STACK else -16 if does.alignments else -1
    target = DATA + random.randrange(128, DATA_SIZE - 192)
    slots[base] = 0
    distance = (target - outcome_of(word, pc, slots)) % (1 << 64)
    # A base that is its own index counts more than once.
    for times in (1, 2, 3, 5, 9, 17):
        slots[base] = distance // times & aligned
        if DATA <= outcome_of(word, pc, slots) <= DATA + DATA_SIZE - 128:
            return True
    return False
