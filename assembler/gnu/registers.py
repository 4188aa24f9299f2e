"""The names of registers: those built in, and those that a source gives with .req."""

import re

from assembler.text.diagnostics import SourceError
from assembler.text.scanner import Scanner
from isa.arguments import SP, ZR, Reg

REGISTERS = {
    **{f"{bank}{number}": Reg(bank, number) for bank in "wxbhsdq" for number in range(31 if bank in "wx" else 32)},
    **{name: Reg("x", number) for name, number in (("ip0", 16), ("ip1", 17), ("fp", 29), ("lr", 30))},
    "sp": Reg("x", SP),
    "xzr": Reg("x", ZR),
    "wsp": Reg("w", SP),
    "wzr": Reg("w", ZR),
}
_BUILT_IN = REGISTERS | {
    f"{bank}{number}": Reg(bank, number) for bank in "vzp" for number in range(16 if bank == "p" else 32)
}

_WORD = re.compile(r"[^\W\d]\w*")
_SME = re.compile(r"(?:pn[0-9]{1,2}|za(?:[0-9]{1,2}[hv]?)?)(?:\.[bhsdq])?|zt0", re.I)
_SCALABLE = re.compile(r"[zp][0-9]+(\.\w*)?")
_NUMBERED = re.compile(r"[wxbhsdqvr][0-9]+(\.\w*)?")
_MISTAKEN = {
    **dict.fromkeys(("x31", "r31"), "xzr or sp"),
    **dict.fromkeys(("zr", "zero", "xz", "xrz", "zxr", "rzr"), "xzr"),
    **dict.fromkeys(("wz", "wrz", "zwr"), "wzr"),
    **dict.fromkeys(("xsp", "rsp"), "sp"),
    "w31": "wzr or wsp",
}
_LETTERS_FOR_DIGITS = str.maketrans("oli", "011")


def register_hint(name: str) -> str | None:
    """What to write in place of `name`, if it looks like a register and is none."""
    name = name.lower()
    repaired = name[0].replace("r", "x") + name[1:].translate(_LETTERS_FOR_DIGITS).removeprefix("0").rjust(1, "0")
    if meant := _MISTAKEN.get(name) or (len(name) > 1 and repaired != name and repaired in REGISTERS and repaired):
        return f"did you mean {meant}?"
    if _SCALABLE.fullmatch(name):
        return "SVE's registers are z0-z31 and p0-p15, with an element like .s"
    if _NUMBERED.fullmatch(name):
        return "registers are x0-x30, w0-w30, sp, xzr, wzr, b/h/s/d/q0-31, and v0-v31 with a shape like .4s"
    return None


def sme_error(what: str, column: int) -> SourceError:
    return SourceError(f"{what} belongs to SME, which is out of scope", column)


def refuse_sme(name: str, column: int) -> None:
    if _SME.fullmatch(name):
        raise sme_error(f"the register {name}", column)


class Aliases(dict[str, Reg]):
    """A vector or a predicate has the bank v, z or p here, until its suffix is read."""

    def register(self, name: str) -> Reg | None:
        return _BUILT_IN.get(name.lower()) or self.get(name)

    def define(self, name: str, scanner: Scanner) -> None:
        target = scanner.require(_WORD, "a register")
        register = self.register(target[0])
        if not register:
            refuse_sme(target[0], target.start())
            raise SourceError(f"'{target[0]}' is not a register", target.start())
        if (old := self.register(name)) and old != register:
            raise SourceError(f"'{name}' already names {old}", hint="free it with .unreq" if name in self else None)
        # As in GNU as, the name also works all in lower case and all in upper case.
        self.setdefault(name.lower(), register)
        self.setdefault(name.upper(), register)
        self[name] = register

    def remove(self, scanner: Scanner) -> None:
        name = scanner.require(_WORD, "the name of a register alias")
        if not self.register(name[0]):
            raise SourceError(f"'{name[0]}' is not a register alias", name.start())
        for spelling in (name[0], name[0].lower(), name[0].upper()):
            self.pop(spelling, None)

    def used_in(self, text: str) -> "Aliases":
        """Those that `text` needs, as they are now."""
        return Aliases({name: self[name] for name in _WORD.findall(text) if name in self} if self else {})
