"""Operands that SVE's loop tests, counts and lookups need, and that independent draws would seldom give."""

from isa import codec, registers
from isa.arguments import ZR
from isa.operands.sve.counts import Count, ElementBytes
from isa.operands.sve.permutes import ZnPair
from isa.shapes import general_bits


def edge_values(word, does, random):
    """New lanes for some of the registers that an SVE word reads, as (register, bits, lanes)."""
    form, fields, _ = codec.decode(word)
    shape, operands = form.shape.at(does.vector_bits), form.row.operands
    sources = [register for register, _ in does.reads if register < registers.P0]
    if does.timing == "pred_while":
        counter, limit = _close_together(general_bits(shape), shape, random)
        counter, limit = (0 if fields[name] == ZR else value for name, value in (("n", counter), ("m", limit)))
        # QEMU 10 makes no lane true for pointers less than an element apart. test_predicates.py has those.
        if ElementBytes in operands and abs(counter - limit) < shape.bits // 8:
            counter = limit = 0
        yield from ((fields[name], 64, [value]) for name, value in (("n", counter), ("m", limit)) if fields[name] != ZR)
    elif (Count in operands or does.timing.startswith("pred_count")) and sources:
        is_vector = registers.is_vector(sources[0])
        bits, lanes = (shape.bits, shape.lanes) if is_vector else (general_bits(shape), 1)
        ends = [_near_an_end(bits, shape.lanes, random) for _ in range(lanes)]
        yield sources[0], bits if is_vector else 64, [random.getrandbits(32) << bits | end for end in ends]
    elif does.timing.startswith("vtable"):
        entries = shape.lanes * (2 if ZnPair in operands else 1)
        past = (entries, 1 << random.randrange(shape.bits), random.getrandbits(shape.bits))
        indices = random.choices([*range(entries), *past * (entries // 8 + 1)], k=shape.lanes)
        yield registers.V0 + fields["m"], shape.bits, indices


def _close_together(bits, shape, random):
    """A counter and its limit, which is often the end of a range. Any bits above theirs are noise."""
    top, size = 1 << bits - 1, shape.bits // 8
    limit = random.choice((0, -1, top, top - 1, random.getrandbits(bits), _near_an_end(bits, shape.lanes, random)))
    gap = random.choice((0, 1, size, shape.lanes, random.randint(0, size * shape.lanes + 8), random.getrandbits(bits)))
    counter = limit + random.choice((gap, -gap))
    return (random.getrandbits(64 - bits) << bits | value % (1 << bits) for value in (counter, limit))


def _near_an_end(bits, lanes, random):
    """Of the signed or the unsigned range."""
    reach = random.choice((2, lanes, 16 * lanes))
    return (random.choice((0, 1 << bits - 1)) + random.randint(-reach, reach)) % (1 << bits)
