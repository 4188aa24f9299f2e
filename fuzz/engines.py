"""The interpreter and each native tier end alike: in registers, memory, fault and counts."""

import struct
from random import Random
from zlib import crc32

import optab
from common.image import BASE_ADDRESS, PAGE, Image, Segment
from fuzz.confinement import confined
from fuzz.target import Target
from fuzz.text import EDGES
from fuzz.words import code_seeds, mutate_code, random_word, whole_words
from isa import registers
from simulator.execution import scalable
from simulator.execution.jit.protocol import LARGEST_REGION, OVERSHOOT
from simulator.execution.softfloat import INEXACT
from simulator.faults import Fault
from simulator.process.process import Process
from simulator.timing.cores import Core, core_names, load_core
from tests.simulator.random_programs import FPCR_MODES, program
from tests.simulator.tiers import INTERPRETER, NATIVE_TIERS, on_host_for, set_tier

_DATA, _DATA_SIZE = 0x1000_0000, 2 * PAGE
_BRANCH = 0x1400_0000
_STACK_COMPARED = 256
_FLOAT_LANES = [
    struct.pack(layout, value) * (8 // struct.calcsize(layout))
    for layout in ("<e", "<f", "<d")
    for value in (0.0, -0.0, 1.0, -2.5, 1e-7, 65504.0, float("inf"), float("nan"))
]

State = dict[int, int | bytes]  # A vector's or a predicate's bytes are enough for any length.


def _ending(process: Process, limit: int) -> dict[str, object]:
    try:
        status: object = process.run(limit)
    except Fault as fault:
        status = fault.status, str(fault)
    except optab.Error as error:
        status = str(error)
    cpu, memory = process.cpu, process.memory
    spans = [(segment.address, segment.size) for segment in process.image.segments]
    spans.append((process.stack_top - _STACK_COMPARED, _STACK_COMPARED))
    return {
        "status": status,
        "pc": cpu.pc,
        **process.registers(),
        **{registers.name(number): cpu[number] for number in (registers.FPCR, registers.FPSR, registers.TPIDR)},
        "memory": [crc32(memory.bytes[address : address + size]) for address, size in spans],
        "instructions": cpu.instructions,
        "cycles": cpu.timing and cpu.timing.accounts(),
    }


def _compare(image: Image, core: Core | None, bits: int, state: State, hot: int, limit: int) -> None:
    """`bits` is the vector length, if there is no core. A region is compiled after `hot` runs of a branch."""
    limit += OVERSHOOT + 2 * LARGEST_REGION  # Near a limit no region starts, and nearer still no stencil.
    endings = {}
    for tier in (INTERPRETER, *NATIVE_TIERS):
        process = Process(image, core, vector_bits=bits)
        process.start()
        for register, value in state.items():
            if isinstance(value, bytes):
                scalable.set_bytes(process.cpu, register, value[: scalable.size_of(process.cpu, register)])
            else:
                process.cpu[register] = value
        set_tier(process.cpu.thresholds, tier, hot)
        with on_host_for(tier):
            found = endings[tier] = _ending(process, limit)
        differences = {key: (each, found[key]) for key, each in endings[INTERPRETER].items() if each != found[key]}
        assert not differences, f"{INTERPRETER}, {tier}: {differences}"


def _general_value(random: Random) -> int:
    pointer = _DATA + random.choice((PAGE, PAGE - 8, _DATA_SIZE - 16, random.randrange(_DATA_SIZE)))
    pointer |= random.choice((0, 0, 0, random.getrandbits(8))) << 56  # A tag, which accesses ignore.
    edge = random.choice(EDGES) * random.choice((1, -1))
    code = BASE_ADDRESS + 4 * random.randrange(8)
    return random.choice((pointer, pointer, pointer, edge, edge, random.randrange(300), random.getrandbits(64), code))


def _vector_value(random: Random) -> bytes:
    """Some have lanes that are addresses or small offsets, for gathers."""
    edge = (random.choice(EDGES) % (1 << 64)).to_bytes(8, "little")
    count, kind = registers.LONGEST_VECTOR // 64, random.random()
    if kind < 0.2:
        return struct.pack(f"<{count}Q", *(_DATA * (kind < 0.1) + random.randrange(PAGE) for _ in range(count)))
    return b"".join(random.choice((random.choice(_FLOAT_LANES), random.randbytes(8), edge)) for _ in range(count))


def _predicate_value(random: Random) -> bytes:
    size = registers.LONGEST_VECTOR // 64
    first_lanes = ((1 << random.randrange(40)) - 1).to_bytes(size, "little")
    return random.choice((b"\xff" * size, first_lanes, random.randbytes(size)))


def _length(random: Random) -> int:
    return random.choices(registers.VECTOR_LENGTHS, (4, 3, 3, 1, 1))[0]


def check_loop(data: bytes) -> None:
    """The words loop in writable memory, from a state that their checksum seeds."""
    code = whole_words(data)
    random = Random(crc32(code))
    code += (_BRANCH | -(len(code) // 4) % (1 << 26)).to_bytes(4, "little")
    segments = (
        Segment(BASE_ADDRESS, code, PAGE, writable=True, executable=True),
        Segment(_DATA, random.randbytes(_DATA_SIZE), _DATA_SIZE, writable=True),
    )
    state: State = {number: _general_value(random) for number in range(registers.STACK)}
    state |= {number: _vector_value(random) for number in registers.VECTORS}
    state |= {number: _predicate_value(random) for number in registers.PREDICATES}
    state |= {registers.NZCV: random.randrange(16), registers.FPCR: random.choice(FPCR_MODES)}
    state[registers.FPSR] = random.choice((0, INEXACT))
    core = load_core(random.choice(core_names())) if random.random() < 0.3 else None
    with confined():
        image = Image(segments, code, BASE_ADDRESS)
        _compare(image, core, _length(random), state, hot=25, limit=random.randrange(100, 400))


def check_program(data: bytes) -> None:
    """The bytes seed a program of loops and calls. A few stray words make it fault or go astray in compiled code."""
    random = Random(data)
    core = load_core(random.choice(core_names()))
    lines = program(random, core).split("\n")  # type: ignore[no-untyped-call]
    for _ in range(random.randrange(3)):
        stray = f"cmp x27, #{random.randrange(550)}; b.hi .+8; .inst {random_word(random):#x}"
        lines.insert(random.randrange(lines.index("leaf:") + 1, lines.index("end: nop")), stray)
    with confined():
        image = optab.assemble("\n".join(lines)).image
        hot, limit = random.choice((16, 40)), random.randrange(500, 5000)
        _compare(image, random.choice((core, None)), _length(random), {}, hot, limit)


ENGINES = Target(check_loop, code_seeds, mutate_code)
PROGRAMS = Target(check_program, lambda: [b"seed"], lambda _, random: random.randbytes(8))
