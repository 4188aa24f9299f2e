"""SVE's immediates can be written in many ways that no disassembler prints. We take just those that GNU as takes."""

import pytest

from common.errors import EncodingError
from isa import codec
from isa.arguments import Imm, PReg, Shifted, ZReg
from tests.isa.test_oracles import gnu_verdicts
from tests.oracles import needs

pytestmark = needs("aarch64-linux-gnu-as")

_EDGES = {step * (1 << power) + nudge for power in (4, 7, 8, 15, 16, 32) for step in (1, -1) for nudge in (-1, 0)}
_MASKS = {0xFF00, 0x7F00, 0x0101, 0x0101_0101, 0x00FF_00FF, 0xFFFF_FF80, 0xFF00_FF00_FF00_FF00, (1 << 64) - 3}
# GNU as lets minus the size of the element through, and gives it a reserved or a surprising word.
_WRAPS = {"b": -256, "h": -65536, "s": -(1 << 32)}


def ours(mnemonic, arguments):
    try:
        return f"{codec.encode(mnemonic, arguments)[0]:08x}"
    except EncodingError:
        return "refused"


def immediates(element):
    numbers = [Imm(number) for number in sorted({0, 1} | _EDGES | _MASKS) if number != _WRAPS.get(element)]
    return numbers + [Shifted(Imm(number), "lsl", amount) for number in (0, 1, -1, 128, 257) for amount in (0, 4, 8)]


@pytest.mark.parametrize(
    "form",
    ["add z z", "smax z z", "umin z z", "and z z", "bic z z", "dup z", "dupm z", "mov z", "mov z /m", "cpy z /z"],
)
def test_we_take_the_immediates_that_gnu_takes(form):
    mnemonic, *registers = form.split()
    lines = [
        [*(ZReg(1, element) if each == "z" else PReg(9, each) for each in registers), immediate]
        for element in "bhsd"
        for immediate in immediates(element)
    ]
    words = {codec.render(mnemonic, line): ours(mnemonic, line) for line in lines}
    theirs = ["refused" if " " in verdict else verdict for verdict in gnu_verdicts(list(words))]
    assert words == dict(zip(words, theirs, strict=True))
