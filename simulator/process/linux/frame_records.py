"""The records at the end of a signal's frame, which hold the vector registers. Linux's asm/sigcontext.h has them."""

import struct
from collections.abc import Iterator

from isa import registers
from simulator.execution import scalable
from simulator.execution.memory import READ, Memory
from simulator.execution.processor import Processor
from simulator.faults import BAD_ADDRESS, Fault

# Each starts with a tag and its size, and a tag of zero ends them.
_FPSIMD, _ESR, _SVE, _EXTRA = 0x4650_8001, 0x4553_5201, 0x5356_4501, 0x4558_5401
_HEAD = struct.Struct("<I I")
_FPSIMD_RECORD = struct.Struct("<I I I I 512s")  # FPSR, FPCR and v0 to v31.
_SVE_RECORD = struct.Struct("<I I H 6x")  # A vector's bytes. The registers follow.
_EXTRA_RECORD = struct.Struct("<I I Q I 12x")  # The address and size of the records that did not fit.
_END = bytes(16)
_RESERVED, _MOST_EXTRA = 4096, 256 << 10


def no_frame() -> Fault:
    return Fault(BAD_ADDRESS, "rt_sigreturn finds no signal frame at sp")


def size_of_records(cpu: Processor) -> int:
    return len(_chained(bytes(_FPSIMD_RECORD.size), bytes(_size_of_sve(cpu)), 0))


def records(cpu: Processor, address: int) -> bytes:
    """As they are to be stored at `address`."""
    vectors = b"".join(cpu.whole(register)[: scalable.NEON_SIZE] for register in registers.VECTORS)
    fpsimd = _FPSIMD_RECORD.pack(_FPSIMD, _FPSIMD_RECORD.size, cpu[registers.FPSR], cpu[registers.FPCR], vectors)
    sve = b""
    if size := _size_of_sve(cpu):
        held = b"".join(scalable.bytes_of(cpu, register) for register in scalable.SCALABLE)
        sve = (_SVE_RECORD.pack(_SVE, size, cpu.vector_bits // 8) + held).ljust(size, b"\0")
    return _chained(fpsimd, sve, address)


def restore(cpu: Processor, address: int) -> None:
    """From records that a handler may have changed. If they are malformed, it raises Fault and changes nothing."""
    known = {_FPSIMD, _ESR, _EXTRA, *[_SVE] * scalable.has_sve(cpu)}
    found = dict(_walk(cpu.memory, address, known))
    if len(found.get(_FPSIMD, b"")) != _FPSIMD_RECORD.size:
        raise no_frame()
    if _SVE in found:
        _restore_sve(cpu, found[_SVE])
    _, _, status, control, vectors = _FPSIMD_RECORD.unpack(found[_FPSIMD])
    cpu[registers.FPSR], cpu[registers.FPCR] = status & registers.FPSR_BITS, control & registers.FPCR_BITS
    for register, (low,) in zip(registers.VECTORS, struct.iter_unpack("16s", vectors), strict=True):
        cpu.whole(register)[: scalable.NEON_SIZE] = low  # Where both records have a bit, this one holds.


def _size_of_sve(cpu: Processor) -> int:
    held = sum(scalable.size_of(cpu, register) for register in scalable.SCALABLE)
    return _SVE_RECORD.size + held + 15 & -16 if scalable.has_sve(cpu) else 0


def _chained(fpsimd: bytes, sve: bytes, address: int) -> bytes:
    if len(fpsimd + sve + _END) + _EXTRA_RECORD.size <= _RESERVED:
        return (fpsimd + sve).ljust(_RESERVED, b"\0")
    rest = (address + len(fpsimd + _END) + _EXTRA_RECORD.size) % (1 << 64)
    return fpsimd + _EXTRA_RECORD.pack(_EXTRA, _EXTRA_RECORD.size, rest, len(sve + _END)) + _END + sve + _END


def _walk(memory: Memory, at: int, unseen: set[int]) -> Iterator[tuple[int, bytes]]:
    """Each tag may come once."""
    end = at + _RESERVED

    def read(size: int) -> bytes:
        if at + size > end or memory.accessible(at, size, READ) < size:
            raise no_frame()
        return memory.read(at, size)

    while (head := _HEAD.unpack(read(_HEAD.size))) != (0, 0):
        tag, size = head
        if tag not in unseen or size % 16 or size < (_EXTRA_RECORD.size if tag == _EXTRA else 16):
            raise no_frame()
        unseen.remove(tag)
        yield tag, (record := read(size))
        at += size
        if tag == _EXTRA:
            _, _, rest, room = _EXTRA_RECORD.unpack_from(record)
            if any(read(_HEAD.size)) or rest != at + len(_END) or room > _MOST_EXTRA:
                raise no_frame()
            at, end = rest, rest + room


def _restore_sve(cpu: Processor, record: bytes) -> None:
    """A record may leave the registers out."""
    _, size, length = _SVE_RECORD.unpack_from(record)
    if 8 * length != cpu.vector_bits:
        raise Fault(BAD_ADDRESS, "rt_sigreturn cannot change the vector length")
    if size > _SVE_RECORD.size:
        if size < _size_of_sve(cpu):
            raise no_frame()
        at = _SVE_RECORD.size
        for register in scalable.SCALABLE:
            scalable.set_bytes(cpu, register, record[at : (at := at + scalable.size_of(cpu, register))])
