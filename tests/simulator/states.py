"""Register states for one instruction, rich in the values at which arithmetic goes wrong."""

from array import array
from functools import cache
from random import Random
from types import SimpleNamespace
from typing import NamedTuple

from common.image import PAGE
from isa import codec, registers
from isa.effects import effects
from isa.primitives import Kind, Primitive
from isa.recorder import Access
from isa.registers import FPSR_BITS, SHORTEST_VECTOR
from simulator.execution.arena import VECTOR_SLOTS, slot
from simulator.execution.interpreter import compile_step
from tests.simulator.edges import edge_values

DATA = 0x1000_0F00  # Where loads and stores are aimed. It straddles two pages.
_SECOND_PAGE = 0x1000_1000
QC, IXC = 1 << 27, 1 << 4  # FPSR's flags for saturation and for an inexact result.
_ALL_MAPPED = SimpleNamespace(accessible=lambda address, size, right: size)
_FRACTION_BITS = {16: 10, 32: 23, 64: 52}
_FPCR_MODES = (19, 22, 23, 24, 25, 26)  # FZ16, the rounding mode, FZ, DN and AHP.
_COMPILED_MODES = (19, 24, 25)


class State(NamedTuple):
    slots: array  # As in simulator/execution/arena.py.
    data: bytes

    def __getitem__(self, register):
        index = slot(register)
        count = VECTOR_SLOTS if registers.has_lanes(register) else 1
        return int.from_bytes(self.slots[index : index + count], "little")


def data_size(vector_bits):
    return 4 * vector_bits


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
    pending += [node for node in (does.access.address, does.access.active) if node] if does.access else []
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


def _predicate(vector_bits, random):
    """Often with no lane, every lane, or a run of them. The bits between wide elements are set too."""
    count = vector_bits // 8
    everything, noise, run = (1 << count) - 1, random.getrandbits(count), (1 << random.randrange(count)) - 1
    sparse = noise & random.getrandbits(count) & random.getrandbits(count)
    bits = random.choice((0, everything, everything, noise, noise, noise, sparse, run, everything - run, run + 1))
    return bytes(bits >> position & 1 for position in range(count))


def _put(slots, register, content):
    slots[slot(register) : slot(register) + len(content) // 8] = array("Q", content)


@cache
def _backgrounds(vector_bits):
    """Some states in which every register is random."""
    random, states = Random(vector_bits), [array("Q", bytes(8 * slot(registers.COUNT))) for _ in range(16)]
    for slots in states:
        for register in range(registers.COUNT):
            size = vector_bits // 8 if registers.is_vector(register) else 8
            is_predicate = registers.is_predicate(register)
            _put(slots, register, _predicate(vector_bits, random) if is_predicate else random.randbytes(size))
    return states


def draw_state(word, pc, random, modes, vector_bits=SHORTEST_VECTOR):
    """With `modes`, FPCR is random too. None if the word's access could not be aimed at DATA."""
    does, size = effects(word, vector_bits), data_size(vector_bits)
    slots = random.choice(_backgrounds(vector_bits))[:]
    kinds, widths, used = _appetite(word)
    kind, previous, data = random.choice(kinds), None, random.randbytes(size)
    for register in dict.fromkeys(register for register, _ in does.reads if register < registers.NZCV):
        if registers.is_predicate(register):
            _put(slots, register, _predicate(vector_bits, random))
            continue
        bits = widths.get(register)
        bits = bits if bits in used and random.random() < 0.8 else random.choice(used)
        value = b"".join(random.choices(_pool(kind, bits), k=vector_bits // bits))
        previous = value = previous if previous and random.random() < 0.12 else value
        _put(slots, register, value if registers.is_vector(register) else value[:8])
    for register, bits, lanes in edge_values(word, does, random) if "sve" in does.traits else ():
        _put(slots, register, b"".join((lane % (1 << bits)).to_bytes(bits // 8, "little") for lane in lanes))
    if previous and does.access and does.access.loads and does.access.stores and random.random() < 0.5:
        # Compare-and-swap must sometimes find what it expects.
        expected = slots[slot(random.choice(does.reads)[0])]
        data = (expected.to_bytes(8, "little")[: does.access.size] * size)[:size]
    # The architecture leaves open what a first-fault register does unless its true bits come first.
    _put(
        slots,
        registers.FFR,
        bytes([1] * random.choice((vector_bits // 8, random.randrange(16)))).ljust(vector_bits // 8, b"\0"),
    )
    slots[slot(registers.NZCV)] = random.getrandbits(4)
    fields = random.choice((_FPCR_MODES, _FPCR_MODES, _COMPILED_MODES)) if modes else ()
    slots[slot(registers.FPCR)] = sum(random.getrandbits(1) << bit for bit in fields)
    slots[slot(registers.FPSR)] = random.choice((0, 0, IXC, IXC, random.getrandbits(32) & FPSR_BITS))
    slots[slot(registers.DIT)] &= registers.DIT_BIT
    slots[slot(registers.SSBS)] &= registers.SSBS_BIT
    slots[slot(registers.MONITOR)] = slots[slot(registers.SIGNATURE)] = 0
    return State(slots, data) if _aim(word, does, pc, slots, random) else None


@cache
def _addressing(word, vector_bits):
    """A step that only says where the word would go."""
    does = effects(word, vector_bits)
    access = does.access and Access(does.access.address, does.access.size, loads=False, stores=False)
    return compile_step(does._replace(access=access, writes=(), store=None, discarded=None))


def outcome_of(word, pc, slots, vector_bits=SHORTEST_VECTOR):
    """The address that a word accesses or branches to, if any. A gather has a list."""
    return _addressing(word, vector_bits)(array("Q", slots), _ALL_MAPPED, pc)


def cannot_be_aligned(word):
    """Whether an ordered access's own offset takes it over a multiple of 16, from the aligned base that it is given."""
    does = effects(word)
    return does.feature == "rcpc2" and codec.decode(word).fields["imm9"] % 16 + does.access.size > 16


def _aim(word, does, pc, slots, random):
    if cannot_be_aligned(word):
        return False
    bases = [register for register, role in does.reads if role == "address"]
    if not does.access or not bases:
        return not does.store  # A literal is in reach as it is, but dc zva of the zero register is not.
    end = DATA + data_size(does.vector_bits) - max(does.access.size, 64)
    start = DATA
    if does.access.speculative:  # QEMU ends such a load at a page's end, as it may.
        start, end = _SECOND_PAGE, min(end, _SECOND_PAGE + PAGE - does.access.size)
    if does.access.address.lanes > 1:
        return any(_aim_lanes(word, does, bases, slots, range(start, end), random) for _ in range(20))
    if does.access.speculative:
        _start_early(does, slots, random)
    base = bases[0]
    aligned = -64 if does.alignments and base != registers.STACK else -16 if does.alignments else -1
    target = random.randrange(start + 96, end - 32)
    slots[base] = 0
    distance = (target - outcome_of(word, pc, slots, does.vector_bits)) % (1 << 64)
    # A base that is its own index counts more than once.
    for times in (1, 2, 3, 5, 9, 17):
        slots[base] = distance // times & aligned
        if start <= outcome_of(word, pc, slots, does.vector_bits) <= end:
            return True
    return False


def _start_early(does, slots, random):
    """QEMU 10 misreads a contiguous first-faulting load's predicate if its first eight bits make no lane active."""
    governor = slot(next(register for register, role in does.reads if role == "predicate"))
    if any(slots[governor : governor + VECTOR_SLOTS]):
        slots[governor] |= 1 << random.randrange(0, 64, does.vector_bits // does.access.active.lanes)


def _aim_lanes(word, does, bases, slots, wanted, random):
    """One try at making the active lanes' addresses close together. The others stay wild."""
    (vector,), scalars = filter(registers.is_vector, bases), [each for each in bases if each < registers.V0]
    lanes, size = does.access.address.lanes, does.vector_bits // 8
    bits = does.vector_bits // lanes
    centre = random.choice((0, 12, -12, 1 << 31, 1 << 30, random.getrandbits(bits))) if scalars else wanted.start + 8
    ignored = random.getrandbits(1)  # Some forms take only the low half of each lane.
    offsets = [centre + random.randint(-8, 8) + (ignored * random.getrandbits(32) << 32) for _ in range(lanes)]
    wild = slots[slot(vector) : slot(vector) + size // 8].tobytes()
    near = [(offset % (1 << bits)).to_bytes(bits // 8, "little") for offset in offsets]
    governor = next(register for register, role in does.reads if role == "predicate")
    active = slots[slot(governor) : slot(governor) + size // 8].tobytes()[:: bits // 8]
    lanes_at = range(0, size, bits // 8)
    chosen = (new if on else wild[at : at + bits // 8] for new, on, at in zip(near, active, lanes_at, strict=True))
    _put(slots, vector, b"".join(chosen))

    def addresses():
        found = outcome_of(word, 0, slots, does.vector_bits)
        return [address for address, on in zip(found, active, strict=True) if on]

    for scalar in scalars:
        slots[scalar] = 0
        slots[scalar] = (wanted.start + 24 - min(addresses(), default=0)) % (1 << 64) & (-16 if does.alignments else -1)
    return all(address in wanted for address in addresses())
