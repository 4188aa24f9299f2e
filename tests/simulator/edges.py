"""Operands that SVE's loop tests, counts and lookups need, and that independent draws would seldom give."""

from isa import codec, registers
from isa.operands.sve.counts import Count, ElementBytes
from isa.operands.sve.permutes import ZnPair


def edge_values(word, does, slots, random):
    """New lanes for some of the registers that an SVE word reads, as (register, bits, lanes)."""
    form, fields, _ = codec.decode(word)
    shape, operands = form.shape.at(does.vector_bits), form.row.operands
    sources = [register for register, _ in does.reads if register < registers.P0]
    if does.timing == "pred_while" and sources:
        moved, *others = random.sample(sources, len(sources))
        anchor = slots[others[0]] if others else 0
        reach = random.choice((2, shape.lanes + 2, does.vector_bits // 8 + 8))
        near = (anchor + random.randint(-reach, reach)) % (1 << 64) if random.random() < 0.7 else slots[moved]
        # QEMU 10 makes no lane true for pointers less than an element apart. test_predicates.py has those.
        yield moved, 64, [anchor if ElementBytes in operands and abs(near - anchor) < shape.bits // 8 else near]
    elif (Count in operands or does.timing.startswith("pred_count")) and sources:
        is_vector = registers.is_vector(sources[0])
        bits, lanes = (shape.bits, shape.lanes) if is_vector else (32 << shape.pins["sf"], 1)
        ends = [_near_an_end(bits, shape.lanes, random) for _ in range(lanes)]
        yield sources[0], bits if is_vector else 64, [random.getrandbits(32) << bits | end for end in ends]
    elif does.timing.startswith("vtable"):
        entries = shape.lanes * (2 if ZnPair in operands else 1)
        past = (entries, 1 << random.randrange(shape.bits), random.getrandbits(shape.bits))
        indices = random.choices([*range(entries), *past * (entries // 8 + 1)], k=shape.lanes)
        yield registers.V0 + fields["m"], shape.bits, indices


def _near_an_end(bits, lanes, random):
    """Of the signed or the unsigned range."""
    reach = random.choice((2, lanes, 16 * lanes))
    return (random.choice((0, 1 << bits - 1)) + random.randint(-reach, reach)) % (1 << bits)
