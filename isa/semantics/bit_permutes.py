"""Gathering and scattering the bits that a mask chooses, in a few steps that move every bit of every lane at once."""

from isa.semantics.lanewise import blend
from isa.semantics.shifts import shift_left
from isa.shapes import log2
from isa.values import Value


def _running_parity(n: Value) -> Value:
    """Each bit is the exclusive or of itself and all those below it."""
    for step in range(log2(n.bits)):
        n ^= n << (1 << step)
    return n


def _moves(mask: Value) -> list[tuple[int, Value]]:
    """Distances, and the bits that move down by each in turn, so that the mask's ones end up together at the bottom.

    A bit must move by the number of zeros below it, and does so by one binary digit of that number at a time. The
    parity of the zeros is the lowest digit, and forgetting every other zero brings up the next.
    """
    zeros, moves = ~mask, []
    for step in range(log2(mask.bits)):
        odd = _running_parity(zeros)
        distance, moving = 1 << step, mask & odd
        moves.append((distance, moving))
        mask, zeros = mask ^ moving | moving >> distance, zeros & ~odd
    return moves


def bext(n: Value, mask: Value) -> Value:
    n &= mask
    for distance, moving in _moves(mask):
        n = n & ~moving | (n & moving) >> distance
    return n


def bdep(n: Value, mask: Value) -> Value:
    for distance, moving in reversed(_moves(mask)):
        n = blend(moving, n << distance, n)
    return n & mask


def bgrp(n: Value, mask: Value) -> Value:
    return bext(n, mask) | shift_left(bext(n, ~mask), mask.count_ones())
