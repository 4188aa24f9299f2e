"""Programs of random instructions, with loops, calls and memory accesses, that always end."""

from functools import cache, partial
from random import Random

from isa import registers
from isa.effects import effects
from isa.forms import forms_of
from optab.sampling import draw_word
from tests.strategies import BASE_ROWS

DATA, FUEL, TARGET = 26, 27, 28  # The program's own registers, which the random instructions leave alone.
_KEPT = (registers.STACK, registers.LINK)
PAYLOAD = 8192
CONDITIONS = ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"]
FPCR_MODES = [0, 0, 1 << 24, 1 << 25, 3 << 24, 1 << 22, 3 << 22]


@cache
def computing_rows():
    """Rows that only compute: those on general registers, and then all."""

    def sample(row):
        return effects(draw_word(forms_of(row)[0], Random(0)))

    rows = [row for row in BASE_ROWS if row.timing not in ("system", "barrier", "branch") and not sample(row).access]
    return [row for row in rows if "sf" in row.bits and "ftype" not in row.bits], rows


def computation(random, core):
    while True:
        form = random.choice(forms_of(random.choice(random.choice(computing_rows()))))
        word = draw_word(form, random)
        for name, shift, _, _ in form.pattern.parts:
            if name in ("d", "n", "m", "a"):  # Few registers, so that results get used.
                word &= ~(0b11000 << shift)
        does = effects(word)
        is_harmless = not does.authentication and not any(w.register in _KEPT for w in does.writes)
        if form.feature in core.features and is_harmless:
            return f".inst {word:#x}"


def access(random):
    bank, op = random.choice("wxsdq"), random.choice(["ld", "st"])
    first, second = (f"{bank}{number}" for number in random.sample(range(8), 2))
    offset = 16 * random.randrange(-8, 8)
    return random.choice(
        [
            f"{op}ur {first}, [x{DATA}, #{random.randrange(-256, 256)}]",
            f"{op}p {first}, {second}, [x{DATA}, #{offset}]",
            f"{op}r {first}, [x{DATA}], #{offset}\n sub x{DATA}, x{DATA}, #{offset}",
            f"{op}p {first}, {second}, [sp, #-32]!\n add sp, sp, #32",
            f"and x{TARGET}, x{random.randrange(8)}, #0x7ff\n {op}r {first}, [x{DATA}, x{TARGET}]",
        ]
    )


def scalable_access(random):
    """The furthest is three of the longest vectors away, or 255 elements."""
    z, p, op, size = random.randrange(8), random.randrange(8), random.choice(["ld", "st"]), random.choice("bhwd")
    element, governor = size.replace("w", "s"), f"p{p}/z" if op == "ld" else f"p{p}"
    place = f"[x{DATA}, #{random.randrange(-3, 3)}, mul vl]"
    return random.choice(
        [
            f"{op}1{size} {{z{z}.{element}}}, {governor}, {place}",
            f"{op}1{size} {{z{z}.d}}, {governor}, {place}",
            f"{op}r {random.choice('zp')}{z}, {place}",
            f"and z{z}.d, z{z}.d, #0xff\n {op}1{size} {{z{p}.d}}, {governor}, [x{DATA}, z{z}.d]",
            f"setffr\n ldff1{size} {{z{z}.{element}}}, p{p}/z, [x{DATA}]\n rdffrs p{z}.b, p{p}/z",
            f"and x{TARGET}, x{FUEL}, #15\n whilelo p{p}.{element}, xzr, x{TARGET}",
        ]
    )


def idiom(random):
    """Instructions that the JIT translates together, and ways to leave compiled code between them."""
    bank, precision = random.choice("wx"), random.choice("sd")
    n, m, q, r = (f"{bank}{random.randrange(8)}" for _ in range(4))
    f, g = (f"{precision}{random.randrange(8)}" for _ in range(2))
    otherwise = f"#{random.randrange(16)}, {random.choice(CONDITIONS)}"
    compare = random.choice([f"cmp {n}, {m}", f"cmn {n}, {m}", f"fcmp {f}, {g}", f"fcmp {f}, #0.0"])
    chained = random.choice([f"ccmp {q}, {m}", f"ccmn {n}, #3", f"fccmp {g}, {f}"])
    leave = random.choice(
        ["", "", f"mrs x{TARGET}, fpcr\n msr fpcr, x{TARGET}", f"adr x{TARGET}, 1f\n br x{TARGET}\n 1:"]
    )
    use = random.choice([f"csinc {r}, {n}, {m}, {random.choice(CONDITIONS)}", f"mrs x{random.randrange(8)}, nzcv"])
    divisor = random.choice(["", f"and {m}, {bank}{FUEL}, #3\n sub {m}, {m}, #1", f"lsr {m}, {m}, #20"])
    factors = ", ".join(random.sample([q, m], 2))
    return random.choice(
        [
            f"{compare}\n {leave}\n {use}",
            f"{compare}\n {chained}, {otherwise}\n {leave}\n {use}",
            f"mrs x{random.randrange(8)}, fpsr\n msr fpsr, xzr",
            f"{divisor}\n {random.choice('us')}div {q}, {n}, {m}\n msub {r}, {factors}, {n}",
        ]
    )


def ending(random, here, count):
    label = f"block{random.choice([here, here, random.randrange(count)])}"
    register = f"x{random.randrange(8)}"
    return random.choice(
        [
            "",
            f"b.{random.choice(CONDITIONS)} {label}",
            f"b.{random.choice(CONDITIONS)} block{min(here + 2, count)}",
            f"tbnz x{FUEL}, #{random.randrange(4)}, {label}",
            f"cbz {register}, {label}",
            f"adr x{TARGET}, block{here + 1}\n br x{TARGET}",
            "bl leaf",
        ]
    )


def program(random, core):
    has_sve = "sve" in core.features

    def body():
        kinds = [access, idiom, partial(computation, core=core), scalable_access]
        return [kind(random) for kind in random.choices(kinds, [2, 1, 5, 2 * has_sve], k=random.randrange(8))]

    count = random.randrange(1, 10)
    lines = [
        f"ldr x0, ={random.choice(FPCR_MODES)}",
        "msr fpcr, x0",
        f"ldr x{DATA}, =data + 4090",
        f"mov x{FUEL}, #600",
    ]
    lines += [f"ldr {bank}{i}, [x{DATA}, #{16 * i}]" for bank in "xq" for i in range(8)]
    lines += [f"ldr {bank}{i}, [x{DATA}, #{i}, mul vl]" for bank in "zp" * has_sve for i in range(8)]
    lines += ["b block0", ".ltorg", "leaf:", *body(), "ret"]
    for index in range(count):
        lines += [f"block{index}: sub x{FUEL}, x{FUEL}, #1", f"tbnz x{FUEL}, #63, end", *body()]
        lines.append(ending(random, index, count))
    lines += [f"block{count}: b block0", "end: nop", ".data", ".balign 4096", "data:"]
    return "\n".join([*lines, ".byte " + ", ".join(map(str, random.randbytes(PAYLOAD))), ""])
