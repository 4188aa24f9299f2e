"""The trace: what execution tells the timing model, as an array of 64-bit entries.

A trace is a sequence of segments. A segment is some instructions that ran from consecutive addresses. It is written
as a header, followed by the data address of each of its instructions that accesses memory. A gather or a scatter has
one for each lane, which is zero if the lane is inactive. A branch ends its segment, and the next header shows where it
went. Otherwise, where segments are cut has no effect on any count.

A predicated access's address has a mark, and in its top two bytes the first and the last lane that it is sure to use.
"""

from array import array

from isa.recorder import Access
from isa.values import Node, Value, where
from simulator.native.structs import Array, Struct, filled, lay_out

COUNT_SHIFT = 48
HAS_LANES = 1 << 47  # The mark. No guest's addresses reach so far.
ADDRESS_MASK = HAS_LANES - 1
_NO_LANES = 1  # The first comes after the last.
_COUNT_MASK = 0xFFFF


class Trace(Struct):
    entries: Array[int]


def trace_of(entries: "memoryview | array[int]") -> Trace:
    """A copy, which compiled code can read."""
    trace = lay_out(Trace(entries=filled(0)))
    trace.entries.append(memoryview(entries).cast("B"))
    return trace


def header(pc: int, count: int) -> int:
    """Starts a segment of `count` instructions, the first of which is at `pc`."""
    return pc | count << COUNT_SHIFT


def address_in(entry: int) -> int:
    """A header's first instruction, or a data address without the tag in its top bits."""
    return entry & ADDRESS_MASK


def count_in(entry: int) -> int:
    """A header's number of instructions."""
    return entry >> COUNT_SHIFT & _COUNT_MASK


def addresses_in(entry: int) -> range:
    """Those of a header's instructions."""
    return range(address_in(entry), address_in(entry) + 4 * count_in(entry), 4)


def entry_of(access: Access) -> Node:
    """What an access adds to the trace."""
    if access.governor is None or (access.address.lanes > 1 and access.certain is None):
        return access.address
    address, sure = Value(access.address), Value(access.certain or access.governor)
    marked = address & ADDRESS_MASK | HAS_LANES
    if address.lanes > 1:
        return where(Value(access.governor) & ~sure, marked | _NO_LANES << COUNT_SHIFT, address).node
    lanes = sure.joined().resize(max(sure.lanes, 64))
    first, last = (lanes.bits - 1 - each.leading_zeros().resize(64) for each in (lanes & -lanes, lanes))
    return (marked | where(lanes == 0, _NO_LANES, first | last << 8) << COUNT_SHIFT).node


def bytes_used(entry: int, access: Access) -> range:
    """The addresses from the first that an access is sure to use to the last. There may be none."""
    address = address_in(entry)
    if access.governor is None or not entry & HAS_LANES:
        return range(address, address + access.size)
    size = access.size * access.address.lanes // access.governor.lanes
    last, first = divmod(count_in(entry), 256)
    return range(address + first * size, address + (last + 1) * size)
