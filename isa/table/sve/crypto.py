"""SVE2's cryptographic extensions. Each 128 bits of a vector are worked on as Advanced SIMD works on a register."""

# fmt: off
from isa.operands.sve.vectors import Scalable, Zd, Zdn, Zm, Zn
from isa.row import Entry, Row
from isa.semantics.ciphers import aesd, aese, aesimc, aesmc, sm4e, sm4ekey
from isa.semantics.hashes import rax1
from isa.semantics.polynomials import pmull64_of
from isa.shapes import ZB, ZD, ZS

ZdQ = Scalable("Zd.q", "d", "w", bits=128)

ROWS: list[Entry] = [
    Row("aese",    ZB, (Zd, Zdn, Zm), 4, "01000101 00 10001 0 11100 0 m d",     "aes",         aese,          "sve_aes"),
    Row("aesd",    ZB, (Zd, Zdn, Zm), 4, "01000101 00 10001 0 11100 1 m d",     "aes",         aesd,          "sve_aes"),
    Row("aesmc",   ZB, (Zd, Zdn),     4, "01000101 00 10000 0 11100 0 00000 d", "aes_mix",     aesmc,         "sve_aes"),
    Row("aesimc",  ZB, (Zd, Zdn),     4, "01000101 00 10000 0 11100 1 00000 d", "aes_mix",     aesimc,        "sve_aes"),
    Row("pmullb",  ZD, (ZdQ, Zn, Zm), 4, "01000101 00 0 m 011 01 0 n d",        "pmul",        pmull64_of(0), "sve_pmull"),
    Row("pmullt",  ZD, (ZdQ, Zn, Zm), 4, "01000101 00 0 m 011 01 1 n d",        "pmul",        pmull64_of(1), "sve_pmull"),
    Row("rax1",    ZD, (Zd, Zn, Zm),  4, "01000101 00 1 m 11110 1 n d",         "sha3_rotate", rax1,          "sve_sha3"),
    Row("sm4e",    ZS, (Zd, Zdn, Zm), 4, "01000101 00 10001 1 11100 0 m d",     "sm4",         sm4e,          "sve_sm4"),
    Row("sm4ekey", ZS, (Zd, Zn, Zm),  4, "01000101 00 1 m 11110 0 n d",         "sm4",         sm4ekey,       "sve_sm4"),
]
