"""CRC32 and the cryptographic extension."""

# fmt: off
from isa.operands.general import Rm, Wd, Wn
from isa.operands.immediates import Number
from isa.operands.vectors import Arranged, NumberedElement, Simd, Vd, Vdn, Vm, Vn
from isa.row import Entry, Row
from isa.semantics.ciphers import aesd, aese, aesimc, aesmc, sm4e, sm4ekey
from isa.semantics.hashes import majority, parity, rax1, sha1, sha1h, sha1su0, sha1su1, sha256h, sha256h2, sha256su0, sha256su1, sha512h, sha512h2, sha512su0, sha512su1, sm3partw1, sm3partw2, sm3ss1, sm3tt1, sm3tt2
from isa.semantics.lanewise import blend
from isa.semantics.polynomials import CASTAGNOLI, IEEE, crc, pmull64
from isa.shapes import IS, V1D, V2D, V4S, V16B, W, X

Qdn, Qn = Arranged("Qd", "d", "rw", role="accumulator", bits=128), Arranged("Qn", "n", bits=128)
Sn = Arranged("Sn", "n", bits=32)
Vd1Q = Arranged("Vd.1q", "d", "w", bits=128, lanes=1)
Va = Simd("Va", "a")  # A plain third source, not timed as an accumulator.
VmWord = NumberedElement("Vm[i]", "m index:2")
Imm6 = Number("#imm6", "imm6")

ROWS: list[Entry] = [
    Row("crc32b",  W, (Wd, Wn, Rm), 4, "sf 0011010110 m 010 0 00 n d", "crc", crc(IEEE, 8), "crc"),
    Row("crc32h",  W, (Wd, Wn, Rm), 4, "sf 0011010110 m 010 0 01 n d", "crc", crc(IEEE, 16), "crc"),
    Row("crc32w",  W, (Wd, Wn, Rm), 4, "sf 0011010110 m 010 0 10 n d", "crc", crc(IEEE, 32), "crc"),
    Row("crc32x",  X, (Wd, Wn, Rm), 4, "sf 0011010110 m 010 0 11 n d", "crc", crc(IEEE, 64), "crc"),
    Row("crc32cb", W, (Wd, Wn, Rm), 4, "sf 0011010110 m 010 1 00 n d", "crc", crc(CASTAGNOLI, 8), "crc"),
    Row("crc32ch", W, (Wd, Wn, Rm), 4, "sf 0011010110 m 010 1 01 n d", "crc", crc(CASTAGNOLI, 16), "crc"),
    Row("crc32cw", W, (Wd, Wn, Rm), 4, "sf 0011010110 m 010 1 10 n d", "crc", crc(CASTAGNOLI, 32), "crc"),
    Row("crc32cx", X, (Wd, Wn, Rm), 4, "sf 0011010110 m 010 1 11 n d", "crc", crc(CASTAGNOLI, 64), "crc"),

    Row("pmull*", V1D + V2D, (Vd1Q, Vn, Vm), 4, "0 Q 0 01110 size:2 1 m 1110 00 n d", "pmul", pmull64, "pmull"),

    Row("aese",   V16B, (Vdn, Vn), 4, "01001110 00 10100 00100 10 n d", "aes", aese, "aes"),
    Row("aesd",   V16B, (Vdn, Vn), 4, "01001110 00 10100 00101 10 n d", "aes", aesd, "aes"),
    Row("aesmc",  V16B, (Vd, Vn),  4, "01001110 00 10100 00110 10 n d", "aes_mix", aesmc, "aes"),
    Row("aesimc", V16B, (Vd, Vn),  4, "01001110 00 10100 00111 10 n d", "aes_mix", aesimc, "aes"),

    Row("sha1c",     V4S, (Qdn, Sn, Vm), 4, "01011110 00 0 m 0 000 00 n d",   "sha1_hash",    sha1(blend), "sha1"),
    Row("sha1p",     V4S, (Qdn, Sn, Vm), 4, "01011110 00 0 m 0 001 00 n d",   "sha1_hash",    sha1(parity), "sha1"),
    Row("sha1m",     V4S, (Qdn, Sn, Vm), 4, "01011110 00 0 m 0 010 00 n d",   "sha1_hash",    sha1(majority), "sha1"),
    Row("sha1su0",   V4S, (Vdn, Vn, Vm), 4, "01011110 00 0 m 0 011 00 n d",   "sha_schedule", sha1su0, "sha1"),
    Row("sha256h",   V4S, (Qdn, Qn, Vm), 4, "01011110 00 0 m 0 100 00 n d",   "sha_hash",     sha256h, "sha2"),
    Row("sha256h2",  V4S, (Qdn, Qn, Vm), 4, "01011110 00 0 m 0 101 00 n d",   "sha_hash",     sha256h2, "sha2"),
    Row("sha256su1", V4S, (Vdn, Vn, Vm), 4, "01011110 00 0 m 0 110 00 n d",   "sha_schedule", sha256su1, "sha2"),
    Row("sha1h",     IS,  (Vd, Vn),      4, "01011110 00 10100 00000 10 n d", "sha_simple",   sha1h, "sha1"),
    Row("sha1su1",   V4S, (Vdn, Vn),     4, "01011110 00 10100 00001 10 n d", "sha_simple",   sha1su1, "sha1"),
    Row("sha256su0", V4S, (Vdn, Vn),     4, "01011110 00 10100 00010 10 n d", "sha_simple",   sha256su0, "sha2"),

    Row("sha512h",   V2D, (Qdn, Qn, Vm), 4, "11001110 011 m 1 0 00 00 n d",   "sha512",          sha512h, "sha512"),
    Row("sha512h2",  V2D, (Qdn, Qn, Vm), 4, "11001110 011 m 1 0 00 01 n d",   "sha512",          sha512h2, "sha512"),
    Row("sha512su1", V2D, (Vdn, Vn, Vm), 4, "11001110 011 m 1 0 00 10 n d",   "sha512_schedule", sha512su1, "sha512"),
    Row("sha512su0", V2D, (Vdn, Vn),     4, "11001110 110 00000 1000 00 n d", "sha512_schedule", sha512su0, "sha512"),

    Row("sm3ss1",    V4S, (Vd, Vn, Vm, Va),  4, "11001110 010 m 0 a n d",           "sm3", sm3ss1, "sm3"),
    Row("sm3tt1a",   V4S, (Vdn, Vn, VmWord), 4, "11001110 010 m 10 index:2 00 n d", "sm3", sm3tt1(parity), "sm3"),
    Row("sm3tt1b",   V4S, (Vdn, Vn, VmWord), 4, "11001110 010 m 10 index:2 01 n d", "sm3", sm3tt1(majority), "sm3"),
    Row("sm3tt2a",   V4S, (Vdn, Vn, VmWord), 4, "11001110 010 m 10 index:2 10 n d", "sm3", sm3tt2(parity), "sm3"),
    Row("sm3tt2b",   V4S, (Vdn, Vn, VmWord), 4, "11001110 010 m 10 index:2 11 n d", "sm3", sm3tt2(blend), "sm3"),
    Row("sm3partw1", V4S, (Vdn, Vn, Vm),     4, "11001110 011 m 1 1 00 00 n d",     "sm3", sm3partw1, "sm3"),
    Row("sm3partw2", V4S, (Vdn, Vn, Vm),     4, "11001110 011 m 1 1 00 01 n d",     "sm3", sm3partw2, "sm3"),
    Row("sm4ekey",   V4S, (Vd, Vn, Vm),      4, "11001110 011 m 1 1 00 10 n d",     "sm4", sm4ekey, "sm4"),
    Row("sm4e",      V4S, (Vdn, Vn),         4, "11001110 110 00000 1000 01 n d",   "sm4", sm4e, "sm4"),

    Row("eor3", V16B, (Vd, Vn, Vm, Va),   4, "11001110 000 m 0 a n d",    "sha3_logic", lambda n, m, a: n ^ m ^ a, "sha3"),
    Row("bcax", V16B, (Vd, Vn, Vm, Va),   4, "11001110 001 m 0 a n d",    "sha3_logic", lambda n, m, a: n ^ m & ~a, "sha3"),
    Row("rax1", V2D,  (Vd, Vn, Vm),       4, "11001110 011 m 100011 n d", "sha3_rotate", rax1, "sha3"),
    Row("xar",  V2D,  (Vd, Vn, Vm, Imm6), 4, "11001110 100 m imm6 n d",   "sha3_rotate", lambda n, m, amount: (n ^ m).rotate_right(amount), "sha3"),
]
