"""Saturating arithmetic. Each function gives its result and the lanes that saturated, which set FPSR.QC."""

from collections.abc import Callable

from isa.semantics.lanewise import Operation, absolute, maximum, minimum
from isa.semantics.shifts import Amount, directions, shift_left, shift_right
from isa.values import Value, where

Saturated = tuple[Value, Value]
Saturating = Callable[..., Saturated]


def _limited(result: Value, overflow: Value, limit: Value | int) -> Saturated:
    return where(overflow, limit, result), overflow


def _limit_beyond(n: Value) -> Value | int:
    """The end of the range that lies on n's side of zero."""
    return n >> n.bits - 1 ^ n.highest if n.is_signed else n.highest


def qadd(n: Value, m: Value) -> Saturated:
    total = n + m
    overflow = (total ^ n) & (total ^ m) < 0 if n.is_signed else total < n
    return _limited(total, overflow, _limit_beyond(n))


def qsub(n: Value, m: Value) -> Saturated:
    difference = n - m
    if n.is_signed:
        return _limited(difference, (n ^ m) & (n ^ difference) < 0, _limit_beyond(n))
    return _limited(difference, n < m, 0)


def qadd_mixed(d: Value, n: Value) -> Saturated:
    """Adds n to a d of the other signedness. Flipping its top bit moves d into n's range, and the sum back."""
    top = 1 << d.bits - 1
    total, overflow = qadd(d ^ top, n)
    return total ^ top, overflow


def qsub_mixed(d: Value, n: Value) -> Saturated:
    """Subtracts in the same way."""
    top = 1 << d.bits - 1
    difference, overflow = qsub(d ^ top, n)
    return difference ^ top, overflow


def sqneg(n: Value) -> Saturated:
    return _limited(-n, n == n.signed.lowest, n.signed.highest)


def sqabs(n: Value) -> Saturated:
    return _limited(absolute(n), n == n.signed.lowest, n.signed.highest)


def _narrow(n: Value, lowest: int, highest: int) -> Saturated:
    clamped = minimum(maximum(n, lowest) if n.is_signed else n, highest)
    return clamped.resize(n.bits // 2), clamped != n


def qxtn(n: Value) -> Saturated:
    return _narrow(n, n.lowest >> n.bits // 2, n.highest >> n.bits // 2)


def qxtun(n: Value) -> Saturated:
    """Narrows a signed value to the unsigned range."""
    return _narrow(n, 0, n.unsigned.highest >> n.bits // 2)


def after(narrow: Saturating, shift: Operation) -> Saturating:
    return lambda n, amount: narrow(shift(n, amount))


def qshl(n: Value, amount: Amount) -> Saturated:
    shifted = shift_left(n, amount)
    return _limited(shifted, shift_right(shifted, amount) != n, _limit_beyond(n))


def sqshlu(n: Value, amount: int) -> Saturated:
    shifted, overflow = qshl(maximum(n.signed, 0).unsigned, amount)
    return shifted, overflow | (n.signed < 0)


def qshl_or(right_shift: Operation) -> Saturating:
    """A shift by a register: left, or for a negative amount right, which cannot saturate."""

    def shift(n: Value, m: Value) -> Saturated:
        negative, left, right = directions(m)
        shifted, overflow = qshl(n, left)
        return where(negative, right_shift(n, right), shifted), overflow & ~negative

    return shift


# Twice a product can overflow the wide lane, so its high half is taken as the product shifted one place less.


def _product(n: Value, m: Value) -> Value:
    return n.signed.widen() * m.signed.widen()


def _rounded_high(product: Value) -> Value:
    places = product.bits // 2 - 1
    return product + (1 << places - 1) >> places


def sqdmulh(n: Value, m: Value) -> Saturated:
    return qxtn(_product(n, m) >> n.bits - 1)


def sqrdmulh(n: Value, m: Value) -> Saturated:
    return qxtn(_rounded_high(_product(n, m)))


def sqrdmlah(d: Value, n: Value, m: Value) -> Saturated:
    return qxtn(d.signed.widen() + _rounded_high(_product(n, m)))


def sqrdmlsh(d: Value, n: Value, m: Value) -> Saturated:
    return qxtn(d.signed.widen() + _rounded_high(-_product(n, m)))


def sqdmull(n: Value, m: Value) -> Saturated:
    product = _product(n, m)
    return qadd(product, product)


def sqdmull_into(accumulate: Saturating) -> Saturating:
    """The doubled product saturates, and then so does its sum with, or difference from, the destination."""

    def multiply(d: Value, n: Value, m: Value) -> Saturated:
        product, product_overflow = sqdmull(n, m)
        result, overflow = accumulate(d.signed, product)
        return result, overflow | product_overflow

    return multiply
