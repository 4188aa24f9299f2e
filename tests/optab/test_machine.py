import numpy as np
import pytest

import optab

SUM = """
f:  mov x2, #0
1:  ldr x3, [x0], #8
    add x2, x2, x3
    subs x1, x1, #1
    b.ne 1b
    mov x0, x2
    ret
"""
POKE = "f: strb w2, [x0, x1]; ret"


def machine(source, **options):
    return optab.Machine(optab.assemble(source), **options)


@pytest.mark.parametrize(
    ("body", "arguments", "returns", "expected"),
    [
        ("sub x0, x0, x1", (2, 5), int, -3),
        ("sub x0, x0, x1", (2, 5), np.uint64, np.uint64(2**64 - 3)),
        ("sub w0, w0, w1", (np.int32(-2), np.int8(5)), np.int32, np.int32(-7)),
        ("cmp x0, x1; cset w0, eq", (True, 1), bool, True),
        ("fdiv d0, d0, d1", (1.0, 3.0), float, 1 / 3),
        ("fdiv s0, s0, s1", (np.float32(1), np.float32(3)), np.float32, np.float32(1 / 3)),
        ("add x0, x0, x1; fsub d0, d0, d1", (0.5, 2, 4.0, 3), (float, int), (-3.5, 5)),
        ("fneg d1, d1", (1 + 2j,), complex, 1 - 2j),
        ("ldp x0, x1, [sp]", range(10), (int, int), (8, 9)),
        (
            "ldr s0, [sp]; ldr x0, [sp, #8]; ldr d1, [sp, #16]",
            (*range(8), *[0.0] * 8, np.float32(1.5), -9, 2.5),
            (np.float32, int, float),
            (1.5, -9, 2.5),
        ),
        ("mov x0, sp; and x0, x0, #15", range(9), int, 0),
        ("mov x0, #1", (), None, None),
    ],
)
def test_values_travel_by_aapcs64(body, arguments, returns, expected):
    value = machine(f"f: {body}; ret").call("f", *arguments, returns=returns).value
    assert (value, type(value)) == (expected, type(expected))


def test_a_result_has_counts_and_registers():
    result = machine(SUM).call("f", np.arange(10), 10)
    assert (result.instructions, result.registers["x0"]) == (43, 45)
    assert sum(result.breakdown.values()) == result.cycles


def test_no_core_gives_no_cycles():
    assert machine("f: ret", core=None).call("f").cycles is None


def test_a_second_call_is_warm():
    summing, numbers = machine(SUM), np.arange(512)
    cold, warm = (summing.call("f", numbers, 512) for _ in range(2))
    assert (warm.instructions, warm.registers) == (cold.instructions, cold.registers)
    assert warm.breakdown["cache"] == 0 < cold.breakdown["cache"]
    assert warm.cycles < cold.cycles == machine(SUM).call("f", numbers, 512).cycles


def test_a_second_call_sees_the_hosts_changes():
    summing, numbers = machine(SUM), np.zeros(4, np.int64)
    summing.call("f", numbers, 4)
    numbers += 2
    assert summing.call("f", numbers, 4, returns=int).value == 8


def test_the_programs_data_is_kept_between_calls():
    counter = machine("f: adr x1, n; ldr x0, [x1]; add x0, x0, #1; str x0, [x1]; ret; .data; n: .quad 0")
    assert [counter.call("f", returns=int).value for _ in range(3)] == [1, 2, 3]


def test_arrays_start_on_a_line():
    arrays = [np.zeros(size, np.uint8) for size in (0, 1, 63, 4096, 5000)]
    addresses = machine("f: ret").call("f", *arrays, returns=(int,) * 5).value
    assert [address % 64 for address in addresses] == [0] * 5


def test_overlapping_views_stay_overlapping():
    numbers = np.arange(6)
    source = "f: 1: ldr x3, [x0], #8; str x3, [x1], #8; subs x2, x2, #1; b.ne 1b; ret"
    machine(source).call("f", numbers[1:-1], numbers[2:], 4)
    assert numbers.tolist() == [0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize("size", [1, 13, 4096])
@pytest.mark.parametrize("byte", [0, 255])
def test_stray_writes_are_exact_to_the_byte(size, byte):
    poking, array = machine(POKE), np.full(size, 7, np.uint8)
    for offset in (-1, size, size + 100):
        with pytest.raises(optab.Error, match=f"byte {offset} of argument 1, which has {size}"):
            poking.call("f", array, offset, byte)
    poking.call("f", array, size - 1, byte)
    assert array.tolist() == [7] * (size - 1) + [byte]


def test_a_stray_read_faults_before_it_reaches_the_next_array():
    with pytest.raises(optab.Error, match=r"read of 8 bytes .* not mapped .*argument 1"):
        machine(SUM).call("f", np.arange(3), 2000, np.arange(4000))


def test_a_read_only_array_is_not_written():
    with pytest.raises(optab.Error, match=r"read-only .*argument 1"):
        machine(POKE).call("f", np.frombuffer(b"abc", np.uint8), 0, 0)


def test_a_machine_outlives_a_fault_and_the_limit_is_for_each_call():
    summing, numbers = machine(SUM, max_instructions=50), np.arange(100)
    with pytest.raises(optab.Error, match="limit of 50 instructions"):
        summing.call("f", numbers, 100)
    assert [summing.call("f", numbers, 10, returns=int).value for _ in range(2)] == [45, 45]


def test_a_long_call_has_numpys_answer_and_checks_its_addresses():
    summing, numbers = machine(SUM, core=None), np.random.default_rng(0).integers(1 << 40, size=50_000)
    assert summing.call("f", numbers, len(numbers), returns=int).value == numbers.sum()
    with pytest.raises(optab.Error, match="not mapped"):
        summing.call("f", numbers[:100].copy(), len(numbers))


@pytest.mark.parametrize(
    ("symbol", "argument", "returns", "phrase"),
    [
        ("g", 0, None, "no symbol 'g'"),
        ("f", 1 << 64, None, "64 bits"),
        ("f", [1, 2], None, "argument 1 is a list"),
        ("f", (1, 2), None, "argument 1 is a tuple"),
        ("f", np.zeros(2, ">f4"), None, "little-endian"),
        ("f", np.zeros(2, object), None, "dtype object"),
        ("f", 0, str, "returns="),
        ("f", 0, "nonsense", "returns="),
        ("f", 0, (complex,) * 5, "more registers"),
        (0, 0, None, "symbol"),
    ],
)
def test_a_bad_call_is_an_error(symbol, argument, returns, phrase):
    with pytest.raises(optab.Error, match=phrase):
        machine("f: ret").call(symbol, argument, returns=returns)


@pytest.mark.parametrize(
    ("program", "core", "phrase"),
    [("f: ret", None, "optab.assemble"), (optab.assemble("f: ret"), 53, "core"), (optab.assemble("ret"), "z80", "z80")],
)
def test_a_bad_machine_is_an_error(program, core, phrase):
    with pytest.raises(optab.Error, match=phrase):
        optab.Machine(program, core)


def test_a_repeated_call_sees_changes_to_its_array_and_its_rights():
    machine = optab.Machine(optab.assemble("f: ldr x1, [x0]; add x1, x1, #1; str x1, [x0]; ret"), core=None)
    counter = np.zeros(1, np.int64)
    machine.call("f", counter)
    counter += 10
    machine.call("f", counter)
    assert counter[0] == 12
    counter.flags.writeable = False
    with pytest.raises(optab.Error, match="read-only"):
        machine.call("f", counter)


def test_a_new_array_where_a_dead_one_lay_gets_an_address_of_its_own():
    machine, storage = optab.Machine(optab.assemble("f: ret"), core=None), bytearray(64)
    first, second = (machine.call("f", np.frombuffer(storage, np.uint8), returns=int).value for _ in range(2))
    assert first != second


@pytest.mark.parametrize(
    ("ending", "phrase"),
    [
        ("mov x0, #0; mov x8, #93; svc #0", "f exited with status 0"),
        ("mov x0, #3; mov x8, #94; svc #0; ret", "f exited with status 3"),
        ("mov x0, #4; b exit", "f exited with status 4"),
        ("mov x0, #7", "f ran off the end"),
        ("mov x8, #172; svc #0", "f ran off the end"),
    ],
)
def test_a_function_that_does_not_return_has_no_result(ending, phrase):
    stopping, array = machine(f"g: mov x0, #9; ret; f: str x0, [x0]; {ending}", core=None), np.zeros(1, np.int64)
    with pytest.raises(optab.Error, match=phrase):
        stopping.call("f", array, returns=int)
    assert (array[0], stopping.call("g", returns=int).value) == (0, 9)


def test_a_tuple_reads_a_register_for_each_type():
    pair = machine("f: mov x0, #0x200000002; mov x1, #3; ret")
    assert pair.call("f", returns=(np.int32, np.int32)).value == (2, 3)
    assert pair.call("f", returns=np.dtype("i4,i4")).value.item() == (2, 2)


@pytest.mark.parametrize("core", ["cortex-a53", None])
def test_the_clock_runs_on_between_calls(core):
    now = "now: mov x1, x0; mov x0, #1; mov x8, #113; svc #0; ret"
    guest = machine(f"{now}\nwait: subs x0, x0, #1; b.ne wait; ret", core=core)
    before, after = np.zeros(2, np.int64), np.zeros(2, np.int64)
    guest.call("now", before)
    waited = guest.call("wait", 1000)
    guest.call("now", after)
    assert after[1] - before[1] > (waited.cycles or waited.instructions)
