"""An op is an instruction as the pipelines see it. Its cycles count from the one in which it issues."""

from isa.registers import NZCV
from simulator.native.structs import Array, Constant, Heap, Struct, filled

REGISTERS = NZCV + 1  # what follows the flags is system state, which delays nothing
NO_REGISTER = -1
NO_ACCESS, LOADS, STORES, PREFETCHES = range(4)
NO_OP = -1
_BUCKETS = 1 << 16


class RegisterRead(Struct):
    register: Constant
    needed: Constant  # the cycle by which the value must be ready
    region: Constant  # out of order, a value from another forwarding region comes a cycle later; 0 for none


class RegisterWrite(Struct):
    register: Constant
    latency: Constant


class MicroOp(Struct):
    """One use of any one of some pipes."""

    first_pipe: Constant
    choices: Constant  # a mask of the pipes that would do, with `first_pipe` at bit 0
    busy: Constant  # cycles
    paired: Constant  # whether half of those are on that pipe's partner, at the same time


class Op(Struct):
    pc: int
    account: int
    next_in_bucket: int

    slots: Constant  # of the core's width
    leads: Constant  # whether it must be first in its cycle
    alone: Constant  # whether nothing overlaps with it
    serial: Constant  # whether it waits for all earlier results, and all later ops wait for it
    starts_pair: Constant  # the core's name for a kind of fused pair, as a number; or 0
    ends_pair: Constant
    early: Constant  # whether it runs a stage early when its operands allow
    beats: Constant  # the cycles that an access takes to move its data
    reenters: Constant  # the cycle in which it enters a second pipe, or 0
    yields: Constant  # how many of its first cycles cannot be such a one
    latency: Constant
    accumulator: Constant  # the register that it adds to or writes a part of, or NO_REGISTER
    chain: Constant  # is equal among those that forward accumulators to each other; 0 takes one from any
    region: Constant  # of its results
    general_renames: Constant
    vector_renames: Constant
    access: Constant
    access_size: Constant  # at each address
    addresses: Constant  # in the trace; only a gather or a scatter has several
    branch: Constant  # the predictor's kind, or 0

    reads: Array[RegisterRead]
    address_reads: Constant  # how many of those, from the first on, make up its address
    results: Array[RegisterWrite]
    micro_ops: Array[MicroOp]
    writes_back: Constant  # whether it updates a base register
    base: RegisterWrite
    base_shortcut: Constant  # in order, cycles by which the next address has the base sooner than its latency says
    chase: Constant  # in order, cycles by which a base register has its results sooner than that read says
    base_update: MicroOp  # blank, where the core needs no pipe for that


class Code(Struct):
    """The ops that have run, in a hash table on their addresses."""

    buckets: Array[int]
    ops: Heap[Op]

    def __init__(self) -> None:
        self.buckets = filled(_BUCKETS, NO_OP)
        self.ops = filled(0)

    def find(self, pc: int) -> int:
        """An index into `ops`, or NO_OP."""
        index = self.buckets[_bucket(pc)]
        while index != NO_OP and self.ops[index].pc != pc:
            index = self.ops[index].next_in_bucket
        return index

    def add(self, description: bytes, pc: int, account: int) -> None:
        index = self.ops.append(description)
        op = self.ops.view(index)
        op.pc, op.account, op.next_in_bucket = pc, account, self.enter(pc, index)

    def enter(self, pc: int, index: int) -> int:
        """Puts an op first in its bucket, and gives the one that was."""
        before = self.buckets[_bucket(pc)]
        self.buckets[_bucket(pc)] = index
        return before


def _bucket(pc: int) -> int:
    return pc >> 2 & _BUCKETS - 1
