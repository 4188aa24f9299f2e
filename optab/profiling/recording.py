"""What a run leaves for its profile. Taking it is cheap, since most results are never asked for one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from common.image import Image
from simulator.process.process import Process
from simulator.timing.cores import Core, load_core

if TYPE_CHECKING:
    from optab.profiling.window import Window
    from simulator.timing.observe.timeline import Timeline
    from simulator.timing.timing import Account

_COUNTING_CORE = "simple"  # It has every feature, as `none` has.


class Recording(NamedTuple):
    """Nothing that runs later changes it."""

    image: Image
    core: Core | None
    entry: int
    accounts: Callable[[], Mapping[int, "Account"]]
    words: Mapping[int, int]
    timeline: "Timeline"  # Without a core, only the paths in its samples mean anything.
    cycle: Sequence[int] = ()  # If all that ran was one path, again and again, its addresses.

    def words_at(self, addresses: Iterable[int]) -> dict[int, int]:
        """The words that ran before the guest rewrote some code have been forgotten, and are the image's."""
        return {pc: self.words[pc] if pc in self.words else _loaded_word(self.image, pc) for pc in addresses}


def begin_recording(process: Process, window: "Window | None" = None) -> None:
    """Comes before the run. Without a core, a model is attached only to count each instruction."""
    if window:
        window.addresses_in(process.image)  # A place that is not there is refused now, and not after a long run.
    cpu = process.cpu
    if not cpu.timing:
        cpu.time_on(load_core(_COUNTING_CORE)._replace(vector_bits=cpu.vector_bits))
    assert cpu.timing
    cpu.timing.keep_history(window.first if window else None)


def recording_of(process: Process, entry: int) -> Recording | None:
    """Of the last run, which started at `entry`. None if nothing counted its instructions."""
    core, timing = process.cpu.core, process.cpu.timing
    if timing is None:
        return None
    return Recording(
        process.image, core, entry, timing.deferred_accounts(), process.memory.code.copy(), timing.timeline()
    )


def _loaded_word(image: Image, pc: int) -> int:
    for segment in image.segments:
        if 0 <= (offset := pc - segment.address) < segment.size:
            return int.from_bytes(segment.data[offset : offset + 4], "little")
    return 0
