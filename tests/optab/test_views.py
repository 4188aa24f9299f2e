"""Views are passed where they lie in the array that owns them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices

import optab

PROGRAM = optab.assemble("""
where:  ret
poke:   strb w2, [x0, x1]; ret
peek:   ldrb w0, [x0, x1]; ret
bump:   cbz x2, 2f              // Adds 1 to the int at each of x2 offsets from x0, which are listed at x1.
1:      ldr x3, [x1], #8
        ldr w4, [x0, x3]
        add w4, w4, #1
        str w4, [x0, x3]
        subs x2, x2, #1
        b.ne 1b
2:      ret
""")


@pytest.fixture(scope="module")
def machine():
    return optab.Machine(PROGRAM, None)


def address(machine, array):
    return machine.call("where", array, returns=int).value


def test_a_view_keeps_its_offset_from_call_to_call(machine):
    x = np.zeros(5000, np.float32)
    offsets = [address(machine, x[start : start + 8]) - address(machine, x) for start in (0, 1, 3, 16, 4001)]
    assert (address(machine, x) % 64, offsets) == (0, [0, 4, 12, 64, 16004])


@pytest.mark.parametrize(
    "view",
    [
        np.frombuffer(bytearray(64), np.uint8, offset=5),
        np.frombuffer(bytes(64), np.uint8, offset=2)[3:],
        np.asarray(memoryview(np.zeros(64, np.uint8))[5:]),
        np.lib.stride_tricks.sliding_window_view(np.zeros(64, np.uint8)[5:], 4),
        np.zeros(8, "u1,u4,u1")["f2"],
    ],
)
def test_the_owner_is_found_through_other_objects(view, machine):
    assert address(machine, view) % 64 == 5


def test_a_view_of_an_array_too_large_for_the_guest_keeps_its_alignment(tmp_path):
    huge = np.memmap(tmp_path / "sparse", np.uint8, "w+", shape=5 << 30)
    small = optab.Machine(PROGRAM, None, max_memory=16 << 20)
    small.call("poke", huge[-61:], 2, 7)
    assert (address(small, huge[-61:]) % 64, huge[-59]) == (3, 7)


@settings(max_examples=60)
@given(index=basic_indices((4, 5, 6), min_dims=1), axes=st.permutations(range(3)))
def test_a_strided_view_is_changed_in_place_as_numpy_changes_it(index, axes, machine):
    ours, theirs = (np.arange(120, dtype=np.int32).reshape(np.array([4, 5, 6])[np.argsort(axes)]) for _ in range(2))
    view = ours.transpose(axes)[index]
    offsets = np.array([np.dot(place, view.strides) for place in np.ndindex(view.shape)], np.int64)
    machine.call("bump", view, offsets, len(offsets))
    theirs.transpose(axes)[index] += 1
    np.testing.assert_array_equal(ours, theirs)


def test_the_gaps_of_a_strided_view_may_be_read_but_not_written(machine):
    x = np.arange(8, dtype=np.uint8)
    assert machine.call("peek", x[::2], 3, returns=int).value == 3
    with pytest.raises(optab.Error, match="byte 3 of argument 1, which has 7, with gaps"):
        machine.call("poke", x[::2], 3, 99)
    assert x[3] == 3
    machine.call("poke", x[::2], 3, 99, x[1::2])
    assert x[3] == 99


def test_the_rest_of_the_owner_is_outside_a_view(machine):
    x = np.zeros(100, np.uint8)
    for offset in (-1, 10):
        with pytest.raises(optab.Error, match=f"byte {offset} of argument 1, which has 10"):
            machine.call("poke", x[3:13], offset, 0, x[50:])


def test_a_read_only_view_is_guarded_beside_a_writable_one(machine):
    x = np.zeros(16, np.uint8)
    guarded = x[:10]
    guarded.flags.writeable = False
    with pytest.raises(optab.Error, match=r"byte 2 of argument 1.*read-only"):
        machine.call("poke", guarded, 2, 1, x[8:])
    machine.call("poke", guarded, 9, 1, x[8:])
    assert np.flatnonzero(x).tolist() == [9]
