"""`.weakref alias, target`: the target is weak if a source reaches it only through such aliases."""

from assembler.gnu.symbols import Symbols
from assembler.objects import Object
from assembler.text.diagnostics import SourceError


class WeakReferences:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._targets: dict[str, str] = {}

    def add(self, alias: str, target: str, column: int) -> None:
        if alias in self._symbols or alias in self._targets:
            raise SourceError(f"'{alias}' is already defined", column)
        if (target := self._final(target)) == alias:
            raise SourceError(f"'{alias}' refers to itself", column)
        self._targets[alias] = target

    def _final(self, name: str) -> str:
        passed = []
        while name in self._targets:
            passed.append(name)
            name = self._targets[name]
        self._targets.update(dict.fromkeys(passed, name))  # So that a long chain is walked once.
        return name

    def bind_defined(self) -> None:
        """For when the source has been read. An alias of one of its own symbols is just another name."""
        for alias in list(self._targets):
            if (target := self._final(alias)) in self._symbols:
                self._symbols.add_synonym(alias, target)

    def redirect_undefined(self, unit: Object) -> None:
        """For when every reference has been made."""
        if not (targets := self._targets):
            return
        used = {use.symbol for section in unit.sections.values() for use in section.references}
        needed = used | unit.exported | unit.commons.keys()
        unit.weak |= {target for alias, target in targets.items() if alias in used and target not in needed}
        for section in unit.sections.values():
            section.references = [
                use._replace(symbol=targets[use.symbol]) if use.symbol in targets else use for use in section.references
            ]
