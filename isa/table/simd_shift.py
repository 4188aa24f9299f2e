"""Advanced SIMD shifts by an immediate."""

# fmt: off
from isa.operands.lanes import QC
from isa.operands.vectors import Vacc, Vd, Vdn, Vn
from isa.operands.widths import LeftShift, RightShift, VdHalf, VdWide, VnHalf, VnUnshifted, VnWide
from isa.row import Alias, Entry, Row
from isa.semantics.integer import signed
from isa.semantics.lanewise import added
from isa.semantics.saturating import after, qshl, qxtn, qxtun, sqshlu
from isa.semantics.shifts import narrowed, round_right, shift_left, shift_right, shll, sli, sri
from isa.shapes import IBHS, IBHSD, ID, VBHS, VEC

ROWS: list[Entry] = [
    Row("sshr",  VEC + ID, (Vd, Vn, RightShift),   4, "0 Q 0 scalar 11110 imm7 00000 1 n d", "vshift",       signed(shift_right)),
    Row("ushr",  VEC + ID, (Vd, Vn, RightShift),   4, "0 Q 1 scalar 11110 imm7 00000 1 n d", "vshift",       shift_right),
    Row("ssra",  VEC + ID, (Vacc, Vn, RightShift), 4, "0 Q 0 scalar 11110 imm7 00010 1 n d", "vshift_round", signed(added(shift_right))),
    Row("usra",  VEC + ID, (Vacc, Vn, RightShift), 4, "0 Q 1 scalar 11110 imm7 00010 1 n d", "vshift_round", added(shift_right)),
    Row("srshr", VEC + ID, (Vd, Vn, RightShift),   4, "0 Q 0 scalar 11110 imm7 00100 1 n d", "vshift_round", signed(round_right)),
    Row("urshr", VEC + ID, (Vd, Vn, RightShift),   4, "0 Q 1 scalar 11110 imm7 00100 1 n d", "vshift_round", round_right),
    Row("srsra", VEC + ID, (Vacc, Vn, RightShift), 4, "0 Q 0 scalar 11110 imm7 00110 1 n d", "vacc",         signed(added(round_right))),
    Row("ursra", VEC + ID, (Vacc, Vn, RightShift), 4, "0 Q 1 scalar 11110 imm7 00110 1 n d", "vacc",         added(round_right)),
    Row("sri",   VEC + ID, (Vdn, Vn, RightShift),  4, "0 Q 1 scalar 11110 imm7 01000 1 n d", "vshift_reg",   sri),

    Row("shl",    VEC + ID,    (Vd, Vn, LeftShift),     4, "0 Q 0 scalar 11110 imm7 01010 1 n d", "vshift",     shift_left),
    Row("sli",    VEC + ID,    (Vdn, Vn, LeftShift),    4, "0 Q 1 scalar 11110 imm7 01010 1 n d", "vshift_reg", sli),
    Row("sqshlu", VEC + IBHSD, (Vd, Vn, LeftShift, QC), 4, "0 Q 1 scalar 11110 imm7 01100 1 n d", "vshift_sat", sqshlu),
    Row("sqshl",  VEC + IBHSD, (Vd, Vn, LeftShift, QC), 4, "0 Q 0 scalar 11110 imm7 01110 1 n d", "vshift_sat", signed(qshl)),
    Row("uqshl",  VEC + IBHSD, (Vd, Vn, LeftShift, QC), 4, "0 Q 1 scalar 11110 imm7 01110 1 n d", "vshift_sat", qshl),

    Row("shrn*",  VBHS, (VdHalf, VnWide, RightShift), 4, "0 Q 0 011110 imm7 10000 1 n d", "vshift",       narrowed(shift_right)),
    Row("rshrn*", VBHS, (VdHalf, VnWide, RightShift), 4, "0 Q 0 011110 imm7 10001 1 n d", "vshift_round", narrowed(round_right)),

    Row("sqshrun*",  VBHS + IBHS, (VdHalf, VnWide, RightShift, QC), 4, "0 Q 1 scalar 11110 imm7 10000 1 n d", "vshift_sat", signed(after(qxtun, shift_right))),
    Row("sqrshrun*", VBHS + IBHS, (VdHalf, VnWide, RightShift, QC), 4, "0 Q 1 scalar 11110 imm7 10001 1 n d", "vshift_sat", signed(after(qxtun, round_right))),
    Row("sqshrn*",   VBHS + IBHS, (VdHalf, VnWide, RightShift, QC), 4, "0 Q 0 scalar 11110 imm7 10010 1 n d", "vshift_sat", signed(after(qxtn, shift_right))),
    Row("uqshrn*",   VBHS + IBHS, (VdHalf, VnWide, RightShift, QC), 4, "0 Q 1 scalar 11110 imm7 10010 1 n d", "vshift_sat", after(qxtn, shift_right)),
    Row("sqrshrn*",  VBHS + IBHS, (VdHalf, VnWide, RightShift, QC), 4, "0 Q 0 scalar 11110 imm7 10011 1 n d", "vshift_sat", signed(after(qxtn, round_right))),
    Row("uqrshrn*",  VBHS + IBHS, (VdHalf, VnWide, RightShift, QC), 4, "0 Q 1 scalar 11110 imm7 10011 1 n d", "vshift_sat", after(qxtn, round_right)),

    Row("sshll*",  VBHS, (VdWide, VnHalf, LeftShift), 4, "0 Q 0 011110 imm7 10100 1 n d", "vshift", signed(shll)),
    Row("ushll*",  VBHS, (VdWide, VnHalf, LeftShift), 4, "0 Q 1 011110 imm7 10100 1 n d", "vshift", shll),
    Alias("sxtl*", VBHS, (VdWide, VnUnshifted),       4, "sshll*"),
    Alias("uxtl*", VBHS, (VdWide, VnUnshifted),       4, "ushll*"),
]
