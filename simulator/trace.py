"""The trace: what execution tells the timing model, as an array of 64-bit entries.

A trace is a sequence of segments. A segment is some instructions that ran from consecutive addresses. It is written
as a header, followed by the data address of each of its instructions that accesses memory. A gather or a scatter has
one for each lane, which is zero if the lane is inactive. A branch ends its segment, and the next header shows where it
went. Otherwise, where segments are cut has no effect on any count.
"""

from array import array

from simulator.native.structs import Array, Struct, filled, lay_out

COUNT_SHIFT = 48
ADDRESS_MASK = (1 << COUNT_SHIFT) - 1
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
