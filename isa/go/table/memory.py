"""Loads and stores of one register. Go spells both as moves."""

from isa.go.classes import FREG, LOREG, OREG4K, POOLOREG, POSTOREG, PREOREG, ROFF, SOREG, UOREG, ZREG, ZREG0
from isa.go.row import GoRow
from isa.go.shapes import LOADS, SD, SDQ, STORES

# fmt: off
ROWS = (
    #     opcodes shapes  operand classes    names  size base rows
    GoRow("MOV",  LOADS,  (UOREG, ZREG),     "a d", 4,   "ldr* Rd, a"),
    GoRow("MOV",  LOADS,  (SOREG, ZREG),     "a d", 4,   "ldur* Rd, a"),
    GoRow("MOV",  LOADS,  (PREOREG, ZREG),   "a d", 4,   "ldr* Rd, a"),
    GoRow("MOV",  LOADS,  (POSTOREG, ZREG),  "a d", 4,   "ldr* Rd, a"),
    GoRow("MOV",  LOADS,  (ROFF, ZREG),      "a d", 4,   "ldr* Rd, a"),
    GoRow("MOV",  LOADS,  (OREG4K, ZREG),    "a d", 8,   "add X27, base(a), offset(a); ldr* Rd, [X27]"),
    GoRow("MOV",  LOADS,  (LOREG, ZREG),     "a d", 8,   "add X27, base(a), far(a); ldr* Rd, near(a)"),
    GoRow("MOV",  LOADS,  (POOLOREG, ZREG),  "a d", 8,   "fetch distance(a); ldr* Rd, indexed(a)"),

    GoRow("MOV",  STORES, (ZREG0, UOREG),    "t a", 4,   "str* Rt, a"),
    GoRow("MOV",  STORES, (ZREG0, SOREG),    "t a", 4,   "stur* Rt, a"),
    GoRow("MOV",  STORES, (ZREG0, PREOREG),  "t a", 4,   "str* Rt, a"),
    GoRow("MOV",  STORES, (ZREG0, POSTOREG), "t a", 4,   "str* Rt, a"),
    GoRow("MOV",  STORES, (ZREG0, ROFF),     "t a", 4,   "str* Rt, a"),
    GoRow("MOV",  STORES, (ZREG0, OREG4K),   "t a", 8,   "add X27, base(a), offset(a); str* Rt, [X27]"),
    GoRow("MOV",  STORES, (ZREG0, LOREG),    "t a", 8,   "add X27, base(a), far(a); str* Rt, near(a)"),
    GoRow("MOV",  STORES, (ZREG0, POOLOREG), "t a", 8,   "fetch distance(a); str* Rt, indexed(a)"),

    GoRow("FMOV", SDQ,    (UOREG, FREG),     "a d", 4,   "ldr* Rd, a"),
    GoRow("FMOV", SDQ,    (SOREG, FREG),     "a d", 4,   "ldur* Rd, a"),
    GoRow("FMOV", SDQ,    (PREOREG, FREG),   "a d", 4,   "ldr* Rd, a"),
    GoRow("FMOV", SDQ,    (POSTOREG, FREG),  "a d", 4,   "ldr* Rd, a"),
    GoRow("FMOV", SD,     (ROFF, FREG),      "a d", 4,   "ldr* Rd, a"),
    GoRow("FMOV", SDQ,    (OREG4K, FREG),    "a d", 8,   "add X27, base(a), offset(a); ldr* Rd, [X27]"),
    GoRow("FMOV", SDQ,    (LOREG, FREG),     "a d", 8,   "add X27, base(a), far(a); ldr* Rd, near(a)"),
    GoRow("FMOV", SDQ,    (POOLOREG, FREG),  "a d", 8,   "fetch distance(a); ldr* Rd, indexed(a)"),

    GoRow("FMOV", SDQ,    (FREG, UOREG),     "t a", 4,   "str* Rt, a"),
    GoRow("FMOV", SDQ,    (FREG, SOREG),     "t a", 4,   "stur* Rt, a"),
    GoRow("FMOV", SDQ,    (FREG, PREOREG),   "t a", 4,   "str* Rt, a"),
    GoRow("FMOV", SDQ,    (FREG, POSTOREG),  "t a", 4,   "str* Rt, a"),
    GoRow("FMOV", SD,     (FREG, ROFF),      "t a", 4,   "str* Rt, a"),
    GoRow("FMOV", SDQ,    (FREG, OREG4K),    "t a", 8,   "add X27, base(a), offset(a); str* Rt, [X27]"),
    GoRow("FMOV", SDQ,    (FREG, LOREG),     "t a", 8,   "add X27, base(a), far(a); str* Rt, near(a)"),
    GoRow("FMOV", SDQ,    (FREG, POOLOREG),  "t a", 8,   "fetch distance(a); str* Rt, indexed(a)"),
)
# fmt: on
