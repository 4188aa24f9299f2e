"""The inner loop: adds all the terms of a tile into registers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from codegen.graph.sizes import Size
from codegen.loops.matmul.arithmetic import add_across, moved_down, multiply_add, row_of_matrices, widen, zero
from codegen.loops.matmul.methods import Form
from codegen.loops.matmul.pipelining import (
    PIECE_BYTES,
    VECTOR_REGISTERS,
    Activity,
    Event,
    Staging,
    Trip,
    plan_trip,
    with_copies,
    with_prefetches,
)
from codegen.loops.matmul.product import Factor
from codegen.loops.matmul.readers import FactorReader, Lookahead
from codegen.loops.matmul.trips import DotTile, Fragment, PanelTile, Side, Sum, Tile
from codegen.loops.nests import Axis, strips
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.vectors import Chunk, full_lanes

_FETCHES = {1: ("ldrb", "w#"), 2: ("ldrh", "w#"), 4: ("ldr", "w#"), 8: ("ldr", "x#")}


class Sums:
    """The accumulators of one tile, whose corner the factors' pointers are at.

    If there is a `copy`, the right factor's values are stored there as they pass.
    """

    def __init__(self, code: Builder, tile: Tile, left: Factor, right: Factor, copy: Factor | None = None) -> None:
        self.code = code
        self.tile = tile
        self.totals = {total: zero(code) for total in dict.fromkeys(step.total for step in tile.steps(tile.unroll))}
        self.readers = {
            Side.LEFT: FactorReader(left, tile.rows, tile.left_by_terms),
            Side.RIGHT: FactorReader(right, tile.columns, isinstance(tile, DotTile)),
        }
        self.copy = FactorReader(copy, tile.columns, by_terms=False) if copy else None
        self.strides = {
            pointer: reader.factor.term_stride
            for reader in filter(None, [*self.readers.values(), self.copy])
            for pointer in reader.pointers
        }

    def add(self, terms: Size, staging: Staging, lookahead: Lookahead | None = None) -> None:
        whole = self._plan(self.tile.unroll, staging)
        whole = with_prefetches(whole, self._to_prefetch(whole))
        if whole.staged or (isinstance(self.tile, PanelTile) and self.tile.pipelined):
            self._add_pipelined(whole, terms, lookahead)
            counts = self._rest(terms)
        else:
            counts = strips(self.code, Axis(terms, self.strides), whole.terms, "terms")
        for count in counts:
            trip = whole if count == whole.terms else self._plan(count, staging)
            _TripWriter(self, trip, trip.staged).write(trip.events)
            if lookahead and trip is whole:
                lookahead.prefetch()

    def results(self, row: int, longest: int) -> Iterator[tuple[Chunk, Sequence[Register]]]:
        """The finished sums of a row, in runs of a power of two. One takes several vectors only up to `longest`."""
        tile = self.tile
        if isinstance(tile, PanelTile):
            yield from self._runs(tile, row, longest)
            return
        for chunk in tile.column_chunks:
            if isinstance(tile, DotTile):
                columns = range(chunk.start, chunk.start + chunk.lanes)
                lanes, ways = full_lanes(tile.dtype), range(tile.ways)
                parts = [[self.totals[Sum(row, column, lanes, way)] for way in ways] for column in columns]
                yield chunk, [add_across(self.code, tile.dtype, parts)]
            else:
                yield chunk, [self.totals[Sum(row, chunk.start, chunk.lanes)]]

    def _runs(self, tile: PanelTile, row: int, longest: int) -> Iterator[tuple[Chunk, Sequence[Register]]]:
        method, lanes = tile.method, full_lanes(tile.dtype)
        vectors = [register for total, register in self.totals.items() if total.row == row - row % method.sum_rows]
        if method.form is Form.MATRIX:
            vectors = row_of_matrices(self.code, vectors, row % 2, method.transposed)
        start = 0
        while start < tile.columns:
            count = min(max(longest, lanes), 1 << (tile.columns - start).bit_length() - 1)
            index, lane = divmod(start, lanes)
            run = vectors[index : index + max(count // lanes, 1)]
            yield Chunk(tile.dtype, start, count), [moved_down(self.code, each, lane * tile.dtype.size) for each in run]
            start += count

    def _plan(self, terms: int, staging: Staging) -> Trip:
        dtypes = {side: reader.factor.dtype for side, reader in self.readers.items()}
        widened = {side for side in Side if dtypes[side] != self.tile.dtype and not self.tile.method}
        trip = plan_trip(terms, self.tile.steps(terms), dtypes, widened, VECTOR_REGISTERS - len(self.totals), staging)
        return with_copies(trip) if self.copy else trip

    def _to_prefetch(self, trip: Trip) -> list[Fragment]:
        return [value for value in trip.slots if self.readers[value.side].wants_prefetch(value)]

    def _add_pipelined(self, trip: Trip, terms: Size, lookahead: Lookahead | None) -> None:
        """Each trip starts the loads of the next. The last is peeled off, as it must not read past the end."""
        if isinstance(terms, int) and terms < trip.terms:
            return
        writer = _TripWriter(self, trip, pinned=True)
        own = [event for event in trip.events if event.time >= 0]
        early = [event for event in trip.events if event.time < 0]
        with self._if_any_trip(terms):
            writer.write(early, with_steps=False)
            with self.code.loop(terms - trip.terms, f"{terms} terms, {trip.terms} at a time", trip.terms):
                writer.write(own, early)
                if lookahead:
                    lookahead.prefetch()
                self._advance(trip.terms)
            writer.write([event for event in own if event.action is not Activity.PREFETCH])
            self._advance(trip.terms)

    @contextmanager
    def _if_any_trip(self, terms: Size) -> Iterator[None]:
        if isinstance(terms, int):
            yield
            return
        self.code.consume("cmp", self.code.integer_constant(terms).x, f"#{self.tile.unroll}")
        with self.code.skip_if("lo"):
            yield

    def _rest(self, terms: Size) -> Iterator[int]:
        """The counts of the terms that fill no trip. The unrolling is a power of two."""
        if isinstance(terms, int):
            yield from filter(None, [terms % self.tile.unroll])
            return
        for bit in reversed(range((self.tile.unroll - 1).bit_length())):
            self.code.consume("tst", self.code.integer_constant(terms).x, f"#{1 << bit}")
            with self.code.skip_if("eq", f"{1 << bit} more of the terms"):
                yield 1 << bit
                self._advance(1 << bit)

    def _advance(self, terms: int) -> None:
        Axis(terms, self.strides).move(terms)


class _TripWriter:
    """Turns a trip's steps and events into instructions, as often as it is asked, over the same registers."""

    def __init__(self, sums: Sums, trip: Trip, pinned: bool) -> None:
        self.code = sums.code
        self.sums = sums
        self.trip = trip
        self.pinned = pinned
        registers = {slot: Register(Bank.VECTOR) for slot in trip.slots.values()}
        self.registers = {value: registers[slot] for value, slot in trip.slots.items()}
        early, own = (
            {
                (event.value, event.piece)
                for event in trip.events
                if event.action is action and (event.time < 0) == before
            }
            for action, before in ((Activity.FETCH, True), (Activity.MOVE, False))
        )
        # Only the pieces that pass from one trip to the next need the same general register each time.
        self.carriers = {piece: Register(Bank.GENERAL) for piece in early & own}
        self.fetched: dict[tuple[Fragment, int], Register] = {}

    def write(self, events: Sequence[Event], following: Sequence[Event] = (), *, with_steps: bool = True) -> None:
        """`following` has events of the next trip, which are to happen during this one."""
        period = len(self.trip.steps)
        timed = [(event.time, event.action, event, 0) for event in events]
        timed += [(event.time + period, event.action, event, self.trip.terms) for event in following]
        done = 0
        with self.code.in_order() if self.pinned else nullcontext():
            for time, _, event, terms_on in sorted(timed, key=lambda each: each[:2]):
                self._steps(range(done, time))
                done = max(done, time)
                self._event(event, terms_on)
            if with_steps:
                self._steps(range(done, period))

    def _steps(self, times: range) -> None:
        tile = self.sums.tile
        for time in times:
            step = self.trip.steps[time]
            total, left, right = self.sums.totals[step.total], self.registers[step.left], self.registers[step.right]
            if isinstance(tile, PanelTile):
                tile.method.multiply(self.code, step.part, total, left, right, step.lane or 0)
            elif tile.method:
                tile.method.dot(self.code, total, left, right)
            else:
                multiply_add(self.code, Chunk(tile.dtype, 0, step.total.lanes), total, right, left, step.lane)

    def _event(self, event: Event, terms_on: int) -> None:
        code, register, reader = self.code, self.registers[event.value], self.sums.readers[event.value.side]
        value = event.value._replace(term=event.value.term + terms_on)
        chunk = Chunk(reader.factor.dtype, 0, value.lanes)
        piece = (event.value, event.piece)
        match event.action:
            case Activity.LOAD:
                low = (
                    replace(chunk, lanes=min(chunk.lanes, PIECE_BYTES // chunk.dtype.size))
                    if self.trip.staged
                    else chunk
                )
                code.define("ldr", low.whole(register), reader.address(value, 0, low.width), comment=reader.name)
            case Activity.FETCH:
                width = min(chunk.width, PIECE_BYTES)
                mnemonic, spelling = _FETCHES[width]
                carrier = self.fetched[piece] = self.carriers.get(piece) or Register(Bank.GENERAL)
                address = reader.address(value, event.piece * PIECE_BYTES, width)
                code.define(mnemonic, carrier.spelled(spelling), address, comment=reader.name)
            case Activity.MOVE if event.piece:
                code.update("ins", register.spelled("v#.d[1]"), self.fetched[piece].x)
            case Activity.MOVE:
                code.define("fmov", register.spelled("d#"), self.fetched[piece].x)
            case Activity.WIDEN:
                widen(code, chunk.dtype, self.sums.tile.dtype, register)
            case Activity.COPY if copy := self.sums.copy:
                code.consume("str", chunk.whole(register), copy.address(value, 0, chunk.width), comment=copy.name)
            case Activity.PREFETCH:
                reader.prefetch(value)
