"""Reads ELF executables through the disk cache, since pyelftools takes a fifth of a short run just to import."""

import pickle
from hashlib import sha256

import assembler
from common.image import Image
from simulator.native import disk_cache

_LARGEST_KEPT = 8 << 20  # Bytes. Hashing and copying a larger file would cost what it saves.


def read_executable(data: bytes, filename: str) -> Image:
    if len(data) > _LARGEST_KEPT:
        return _parsed(data, filename)
    key = "image", sha256(data).digest(), disk_cache.stamps(assembler)
    if kept := disk_cache.load(key):
        image: Image = pickle.loads(kept)
    else:
        image = _parsed(data, filename)
        disk_cache.store(key, pickle.dumps(image))
    return image


def _parsed(data: bytes, filename: str) -> Image:
    from assembler.elf.reader import read_elf

    return read_elf(data, filename)
