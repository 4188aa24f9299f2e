"""The instructions under one TEXT directive, and where their branches go. Labels belong to their function."""

from contextlib import suppress
from dataclasses import dataclass, field

from assembler.go.operands import Label, RelativeTarget
from assembler.go.pieces import takes_target
from assembler.go.statements import JUMPS, Code, Statement
from assembler.text.diagnostics import Diagnostics, SourceError
from isa.diagnosis import did_you_mean

_MOST_LABELS_SEARCHED = 500  # For a spelling, which each of many errors may ask for.


@dataclass
class Body:
    is_fragment: bool = False  # Then a missing label is at the start for the last branch, and at the end for others.
    labels: dict[str, int] = field(default_factory=dict)  # The index of the statement that each one names.
    statements: list[Statement] = field(default_factory=list)
    landings: dict[int, int] = field(default_factory=dict)  # Where the chain of jumps from a statement ends.

    def add_label(self, name: str, column: int) -> None:
        if name in self.labels:
            raise SourceError(f"the label '{name}' is already defined in this function", column)
        self.labels[name] = len(self.statements)

    def code(self, diagnostics: Diagnostics) -> Code:
        """The statements, with each target as a label that is the index of its statement, and stands before it."""
        code: Code = []
        for index, statement in enumerate(self.statements):
            code.append(Label(str(index)))
            try:
                code.append(self._resolved(index))
            except SourceError as error:
                diagnostics.add(statement.line, error)
        return [*code, Label(str(len(self.statements)))]

    def _resolved(self, index: int) -> Statement:
        statement = self.statements[index]
        for position, operand in enumerate(statement.operands):
            if isinstance(operand, Label) and not takes_target(statement.opcode):
                break  # The table will refuse it, by its name.
            if isinstance(operand, RelativeTarget) and operand.statements and position < len(statement.operands) - 1:
                cause = f"Go would take {operand.statements}(PC) here as 0(PC)"
                raise SourceError(cause, statement.columns[position], "use a label")
            if isinstance(operand, Label | RelativeTarget):
                destination = self._destination(operand, index, statement.columns[position])
                if position == len(statement.operands) - 1:
                    destination = self._landing(destination)
                statement = statement.with_operand(position, Label(str(destination)))
        return statement

    def _landing(self, index: int) -> int:
        """Go sends a branch to a jump straight to that jump's target. A cycle of jumps is left as it is."""
        chain: dict[int, int] = {}
        here = index
        while here not in self.landings and (following := self._jump_target(here)) is not None:
            if here in chain:
                self.landings |= chain
                return index
            chain[here] = here
            here = following
        end = self.landings.get(here, here)
        self.landings |= dict.fromkeys(chain, end)
        return end

    def _jump_target(self, index: int) -> int | None:
        if index < len(self.statements):
            match self.statements[index]:
                case Statement(opcode=opcode, operands=[Label() | RelativeTarget() as target]) if opcode in JUMPS:
                    with suppress(SourceError):  # The jump reports its own bad target.
                        return self._destination(target, index, 0)
        return None

    def _destination(self, target: Label | RelativeTarget, index: int, column: int) -> int:
        if isinstance(target, Label):
            if target.name not in self.labels and self.is_fragment:
                return 0 if index == len(self.statements) - 1 else len(self.statements)
            if target.name not in self.labels:
                hint = did_you_mean(target.name, self.labels) if len(self.labels) <= _MOST_LABELS_SEARCHED else None
                raise SourceError(f"the label '{target.name}' is not defined in this function", column, hint)
            return self.labels[target.name]
        if not 0 <= index + target.statements <= len(self.statements):
            raise SourceError(f"{target.statements}(PC) is outside this function", column)
        return index + target.statements
