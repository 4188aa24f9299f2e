"""Lowers a table lookup, for which LLVM has no instruction."""

from simulator.native.ir import I8, Function, Term, Type, number

_ROW = Type(8, 16)
_BYTE_VALUES = 256


def lookup(code: Function, table: Term, indices: Term) -> Term:
    """The table's lanes at these indices, and zero for an index past its end."""
    bytewise = Type(table.type.bits) == I8 == Type(indices.type.bits) and table.type.lanes % _ROW.lanes == 0
    if bytewise and indices.type.lanes >= 8 and "ssse3" in code.module.host_features:
        return _bytes(code, table, indices)
    last = min(table.type.lanes, 1 << indices.type.bits) - 1
    inside = code.compare("ule", indices, last)
    found = _lane_by_lane(code, table, code.select(inside, indices, number(0, indices.type)))
    return code.select(inside, found, number(0, found.type))


def _lane_by_lane(code: Function, table: Term, indices: Term) -> Term:
    """In just this form, LLVM finds the host's own permute where it has one."""
    result = Term("poison", table.type._replace(lanes=indices.type.lanes))
    lane_type, stored = Type(table.type.bits), code.module.stored(table)
    for lane in range(indices.type.lanes):
        index = code.resize(code.shuffle([indices], [lane]), 64)
        if stored:  # LLVM would copy a constant table to the stack each time.
            found = code.load(lane_type, code.pointer(stored, code.binary("mul", index, lane_type.bits // 8)))
        else:
            found = code.define(lane_type, f"extractelement {table}, {index}")
        if indices.type.lanes == 1:
            return found
        result = code.define(result.type, f"insertelement {result}, {found}, i32 {lane}")
    return result


def _bytes(code: Function, table: Term, indices: Term) -> Term:
    """x86 looks up in sixteen bytes at a time, and gives zero for an index with its top bit set."""
    lanes = indices.type.lanes
    wanted = indices if lanes >= _ROW.lanes else code.shuffle([indices], [*range(lanes)] * 2)
    result = number(0, wanted.type)
    for start in range(0, min(table.type.lanes, _BYTE_VALUES), _ROW.lanes):
        within = code.intrinsic("uadd.sat", code.binary("sub", wanted, start), number(0x70, wanted.type))
        row = code.shuffle([table], range(start, start + _ROW.lanes))
        result = code.binary("or", result, _in_row(code, row, within))
    return code.shuffle([result], range(lanes))


def _in_row(code: Function, row: Term, indices: Term) -> Term:
    type, lanes = indices.type, indices.type.lanes
    if lanes > (32 if "avx2" in code.module.host_features else 16):
        halves = (code.shuffle([indices], range(start, start + lanes // 2)) for start in (0, lanes // 2))
        return code.shuffle([_in_row(code, row, half) for half in halves], range(lanes))
    name = "llvm.x86.avx2.pshuf.b" if lanes == 32 else "llvm.x86.ssse3.pshuf.b.128"
    code.module.require(name, lambda: f"declare {type} @{name}({type}, {type})")
    return code.call(name, type, code.shuffle([row], [lane % _ROW.lanes for lane in range(lanes)]), indices)
