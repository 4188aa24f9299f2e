"""Whole hashes and ciphers, made of the instructions, give what their standards publish."""

import hashlib
from itertools import count, islice
from math import isqrt

import numpy as np
import pytest

import optab


def machine(lines, vector_bits=None):
    return optab.Machine(optab.assemble("\n".join(["f:", *lines, "ret"])), core=None, vector_bits=vector_bits)


def padded(message, block):
    return (message + b"\x80").ljust(block - 1, b"\0") + bytes([8 * len(message)])


def words(data, size):
    return np.frombuffer(data, f">u{size}").astype(f"<u{size}")


def big_endian(array):
    return array.byteswap().tobytes()


def cube_root(number):
    root = 0
    for bit in reversed(range(70)):
        root |= ((root | 1 << bit) ** 3 <= number) << bit
    return root


def test_sha512():
    primes = list(islice((n for n in count(2) if all(n % d for d in range(2, n))), 80))
    start = np.array([isqrt(prime << 128) % 2**64 for prime in primes[:8]], np.uint64)
    constants = np.array([cube_root(prime << 192) % 2**64 for prime in primes], np.uint64)
    lines = ["ld1 {v0.2d-v3.2d}, [x0]; ld1 {v16.2d-v19.2d}, [x1], #64; ld1 {v20.2d-v23.2d}, [x1]"]
    for step in range(40):
        w = [f"v{16 + (step + i) % 8}" for i in range(8)]
        lines += [
            f"ldr q4, [x2], #16; add v4.2d, v4.2d, {w[0]}.2d; ext v4.16b, v4.16b, v4.16b, #8; add v4.2d, v4.2d, v3.2d",
            "ext v5.16b, v2.16b, v3.16b, #8; ext v6.16b, v1.16b, v2.16b, #8; sha512h q4, q5, v6.2d",
            "mov v3.16b, v2.16b; add v2.2d, v1.2d, v4.2d; sha512h2 q4, q1, v0.2d",
            "mov v1.16b, v0.16b; mov v0.16b, v4.16b",
            f"sha512su0 {w[0]}.2d, {w[1]}.2d; ext v7.16b, {w[4]}.16b, {w[5]}.16b, #8",
            f"sha512su1 {w[0]}.2d, {w[7]}.2d, v7.2d",
        ]
    state = start.copy()
    machine([*lines, "st1 {v0.2d-v3.2d}, [x0]"]).call("f", state, words(padded(b"abc", 128), 8), constants)
    assert big_endian(state + start) == hashlib.sha512(b"abc").digest()


def test_sm3():
    """GB/T 32905, appendix A.1."""
    start = words(bytes.fromhex("7380166f4914b2b9172442d7da8a0600a96f30bc163138aae38dee4db0fb0e4e"), 4)
    doubled = [0x79CC4519 * 0x1_0000_0001] * 16 + [0x7A879D8A * 0x1_0000_0001] * 48
    constants = np.array([each >> 32 - j % 32 & 0xFFFF_FFFF for j, each in enumerate(doubled)], np.uint32)
    lines = ["ldp q1, q0, [x0]; ld1 {v16.4s-v19.4s}, [x1]"]
    for step in range(16):
        w, kind = [f"v{16 + (step + i) % 5}" for i in range(5)], "a" if step < 4 else "b"
        lines.append(f"eor v4.16b, {w[0]}.16b, {w[1]}.16b")
        for lane in range(4):
            lines.append("ld1r {v2.4s}, [x2], #4; sm3ss1 v3.4s, v0.4s, v1.4s, v2.4s")
            lines.append(f"sm3tt1{kind} v0.4s, v3.4s, v4.s[{lane}]; sm3tt2{kind} v1.4s, v3.4s, {w[0]}.s[{lane}]")
        lines += [
            f"ext {w[4]}.16b, {w[1]}.16b, {w[2]}.16b, #12; sm3partw1 {w[4]}.4s, {w[0]}.4s, {w[3]}.4s",
            f"ext v5.16b, {w[2]}.16b, {w[3]}.16b, #8; ext v6.16b, {w[0]}.16b, {w[1]}.16b, #12",
            f"sm3partw2 {w[4]}.4s, v5.4s, v6.4s",
        ]
    state = start[::-1].copy()
    machine([*lines, "stp q1, q0, [x0]"]).call("f", state, words(padded(b"abc", 64), 4), constants)
    assert big_endian(state[::-1] ^ start).hex() == "66c7f0f462eeedd9d1f2d46bdc10e4e24167c4875cf2f7a2297da02b8f4ba8e0"


@pytest.mark.parametrize("is_scalable", [False, True])
def test_sm4(is_scalable):
    """GB/T 32907, appendix A.1, where the key is the plaintext too."""
    block = words(bytes.fromhex("0123456789abcdeffedcba9876543210"), 4)
    key = block ^ words(bytes.fromhex("a3b1bac656aa3350677d9197b27022dc"), 4)
    constants = words(bytes(7 * i % 256 for i in range(128)), 4)
    if is_scalable:
        rounds = ["ld1rqw z2.s, p0/z, [x2]; add x2, x2, #16; sm4ekey z1.s, z1.s, z2.s; sm4e z0.s, z0.s, z1.s"] * 8
        lines = ["ptrue p0.s; ldr z0, [x0]; ld1rqw z1.s, p0/z, [x1]", *rounds, "str z0, [x0]"]
    else:
        rounds = ["ldr q2, [x2], #16; sm4ekey v1.4s, v1.4s, v2.4s; sm4e v0.4s, v1.4s"] * 8
        lines = ["ldr q0, [x0]; ldr q1, [x1]", *rounds, "str q0, [x0]"]
    blocks = np.tile(block, copies := 2 if is_scalable else 1)
    machine(lines, vector_bits=256).call("f", blocks, key, constants)
    assert big_endian(blocks[::-1]).hex() == "681edf34d206965e86b3e94f536e4246" * copies


def test_a_round_of_aes_in_each_block_of_a_scalable_vector():
    """FIPS 197, appendix B: the input, the key, and the first round after SubBytes and ShiftRows, and MixColumns."""
    plain, key = "3243f6a8885a308d313198a2e0370734", "2b7e151628aed2a6abf7158809cf4f3c"
    mixed = "046681e5e0cb199a48f8d37a2806264c"
    state, keys = (np.frombuffer(bytes.fromhex(each * 4), np.uint8).copy() for each in (plain, key))
    forward = "ldr z0, [x0]; ldr z1, [x1]; aese z0.b, z0.b, z1.b; aesmc z0.b, z0.b; str z0, [x0]"
    back = "aesimc z0.b, z0.b; mov z2.b, #0; aesd z0.b, z0.b, z2.b; eor z0.d, z0.d, z1.d; str z0, [x1]"
    machine([forward, back], vector_bits=512).call("f", state, keys)
    assert (state.tobytes().hex(), keys.tobytes().hex()) == (mixed * 4, plain * 4)
