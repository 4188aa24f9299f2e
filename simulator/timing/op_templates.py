"""The templates of a core's ops, which leave only registers open. All programs share them through the disk cache."""

import json
import threading
from array import array
from typing import Any

from isa.symbolic import Derivation
from simulator.native import disk_cache
from simulator.native.catalog import ABSOLUTE_64, Catalog
from simulator.native.structs import cells_of, lay_out, view
from simulator.timing.cores import Core

_MARK = 1 << 62  # Plus its index, it stands for a register while an op is laid out.
_MOST_CORES = 16


class OpTemplates:
    """Hold `lock` while using the catalog, whose cells move as it grows."""

    def __init__(self, core: Core, key: object) -> None:
        self._core, self._key = core, key
        self.lock = threading.Lock()
        stored = disk_cache.load(key)
        self.catalog = view(Catalog, array("q", stored)) if stored else lay_out(Catalog())

    def learn(self, word: int) -> None:
        from isa.effects import derived_effects
        from simulator.native.templates import Hole, make_template
        from simulator.timing.decode import decode

        derivation, registers = Derivation(word), list[Any]()

        def mark(register: int) -> int:
            registers.append(register)
            return _MARK + len(registers) - 1

        cells = cells_of(decode(self._core, derived_effects(derivation, self._core.vector_bits, for_timing=True), mark))
        marked = [(index, cell - _MARK) for index, cell in enumerate(cells) if 0 <= cell - _MARK < len(registers)]
        holes = [Hole(8 * index, ABSOLUTE_64, registers[which]) for index, which in marked]
        template = make_template(derivation, cells.tobytes(), holes, {})
        try:
            self.catalog.file(template)
        except BaseException:  # Ctrl-C may have left it half changed.
            self.catalog = lay_out(Catalog())
            raise
        disk_cache.store_at_exit(self._key, self._stored)

    def _stored(self) -> bytes:
        with self.lock:
            return cells_of(self.catalog).tobytes()


_opened: dict[object, OpTemplates] = {}


def op_templates(core: Core) -> OpTemplates:
    key = __name__, json.dumps(core, default=sorted)  # A set's own order differs between processes.
    if key not in _opened:
        if len(_opened) >= _MOST_CORES:  # A sweep may make any number of them.
            _opened.clear()
        _opened[key] = OpTemplates(core, key)
    return _opened[key]
