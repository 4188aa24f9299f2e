"""Joins a vector of truths into an integer.

LLVM 22 miscompiles a plain bitcast or extractelement on AVX-512, where it moves a mask register to a general one: it
may drop the mask while that is still needed, or read the wrong vector register (llvm-project issues 198197 and 191304).
So there the truths become a vector again, and x86's older instructions gather its sign bits.
"""

from simulator.native.ir import Function, Term, Type

# By the number of lanes.
_GATHER_SIGNS = {
    2: ("llvm.x86.sse2.movmsk.pd", Type(64, 2, floating=True)),
    4: ("llvm.x86.sse.movmsk.ps", Type(32, 4, floating=True)),
    8: ("llvm.x86.avx.movmsk.ps.256", Type(32, 8, floating=True)),
    16: ("llvm.x86.sse2.pmovmskb.128", Type(8, 16)),
    32: ("llvm.x86.avx2.pmovmskb", Type(8, 32)),
}


def joined(code: Function, truths: Term) -> Term:
    lanes = truths.type.lanes
    assert lanes.bit_count() == 1, "halving would lose a lane"
    if lanes == 1 or "avx512vl" not in code.module.host_features:
        return code.cast(truths, Type(lanes))
    if lanes not in _GATHER_SIGNS:
        half = lanes // 2
        low, high = (code.resize(joined(code, code.shuffle([truths], range(at, at + half))), lanes) for at in (0, half))
        return code.binary("or", low, code.binary("shl", high, half))
    name, type = _GATHER_SIGNS[lanes]
    code.module.require(name, lambda: f"declare i32 @{name}({type})")
    signs = code.cast(code.convert("sext", truths, type.of(type.bits)), type)
    return code.resize(code.call(name, Type(32), signs), lanes)
