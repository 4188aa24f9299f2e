"""Loads and stores of two registers."""

from isa.go.classes import FPAIR, OREG4K, OREG16M, PAIR, POOLOREG, POREG, POSTPOREG, PREPOREG
from isa.go.row import GoRow
from isa.go.shapes import PAIR_LOADS, SDQ, XW

LOAD = "ldp* first(d), second(d)"
STORE = "stp first(t), second(t)"
# Three ways to leave the address in R27.
ADD_ONCE = "add X27, base(a), offset(a)"
ADD_TWICE = "add X27, base(a), inpage(a); add X27, X27, page(a)"
ADD_POOLED = "fetch distance(a); add X27, base(a), X27.uxtx"

# fmt: off
ROWS = (
    #     opcodes shapes      operand classes     names  size base rows
    GoRow("LDP",  PAIR_LOADS, (POREG, PAIR),      "a d", 4,   f"{LOAD}, a"),
    GoRow("LDP",  PAIR_LOADS, (PREPOREG, PAIR),   "a d", 4,   f"{LOAD}, a"),
    GoRow("LDP",  PAIR_LOADS, (POSTPOREG, PAIR),  "a d", 4,   f"{LOAD}, a"),
    GoRow("LDP",  PAIR_LOADS, (OREG4K, PAIR),     "a d", 8,   f"{ADD_ONCE}; {LOAD}, [X27]"),
    GoRow("LDP",  PAIR_LOADS, (OREG16M, PAIR),    "a d", 12,  f"{ADD_TWICE}; {LOAD}, [X27]"),
    GoRow("LDP",  PAIR_LOADS, (POOLOREG, PAIR),   "a d", 12,  f"{ADD_POOLED}; {LOAD}, [X27]"),

    GoRow("STP",  XW,         (PAIR, POREG),      "t a", 4,   f"{STORE}, a"),
    GoRow("STP",  XW,         (PAIR, PREPOREG),   "t a", 4,   f"{STORE}, a"),
    GoRow("STP",  XW,         (PAIR, POSTPOREG),  "t a", 4,   f"{STORE}, a"),
    GoRow("STP",  XW,         (PAIR, OREG4K),     "t a", 8,   f"{ADD_ONCE}; {STORE}, [X27]"),
    GoRow("STP",  XW,         (PAIR, OREG16M),    "t a", 12,  f"{ADD_TWICE}; {STORE}, [X27]"),
    GoRow("STP",  XW,         (PAIR, POOLOREG),   "t a", 12,  f"{ADD_POOLED}; {STORE}, [X27]"),

    GoRow("FLDP", SDQ,        (POREG, FPAIR),     "a d", 4,   f"{LOAD}, a"),
    GoRow("FLDP", SDQ,        (PREPOREG, FPAIR),  "a d", 4,   f"{LOAD}, a"),
    GoRow("FLDP", SDQ,        (POSTPOREG, FPAIR), "a d", 4,   f"{LOAD}, a"),
    GoRow("FLDP", SDQ,        (OREG4K, FPAIR),    "a d", 8,   f"{ADD_ONCE}; {LOAD}, [X27]"),
    GoRow("FLDP", SDQ,        (OREG16M, FPAIR),   "a d", 12,  f"{ADD_TWICE}; {LOAD}, [X27]"),
    GoRow("FLDP", SDQ,        (POOLOREG, FPAIR),  "a d", 12,  f"{ADD_POOLED}; {LOAD}, [X27]"),

    GoRow("FSTP", SDQ,        (FPAIR, POREG),     "t a", 4,   f"{STORE}, a"),
    GoRow("FSTP", SDQ,        (FPAIR, PREPOREG),  "t a", 4,   f"{STORE}, a"),
    GoRow("FSTP", SDQ,        (FPAIR, POSTPOREG), "t a", 4,   f"{STORE}, a"),
    GoRow("FSTP", SDQ,        (FPAIR, OREG4K),    "t a", 8,   f"{ADD_ONCE}; {STORE}, [X27]"),
    GoRow("FSTP", SDQ,        (FPAIR, OREG16M),   "t a", 12,  f"{ADD_TWICE}; {STORE}, [X27]"),
    GoRow("FSTP", SDQ,        (FPAIR, POOLOREG),  "t a", 12,  f"{ADD_POOLED}; {STORE}, [X27]"),
)
# fmt: on
