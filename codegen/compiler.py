"""The passes in order: expression, typed graph, rewrites, stages, loops over virtual registers, text."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from types import MappingProxyType

from codegen.backend import RENDERERS, finish
from codegen.emit import header
from codegen.emit.frames import FrameTooLarge, Parameter
from codegen.graph.nodes import Constant, Input, Matmul, Node, Reduction, Stored, anchors_of, leaves_of, storage_of
from codegen.graph.rewrites import Rule, rewrite, rules_for
from codegen.graph.sizes import Size, Unknown, product
from codegen.graph.tensors import TensorType, parse_type
from codegen.graph.unification import Types, parse_unified, unknowns_of
from codegen.loops.elementwise import lower_elementwise
from codegen.loops.matmul import lower_matmul
from codegen.loops.reductions.softmax import lower_softmax
from codegen.loops.reductions.totals import lower_totals
from codegen.loops.stages import Stage, stages_of
from codegen.machine.builder import STACK_LIMIT, Builder
from codegen.machine.instructions import Area, Bank, Placeholder, Register
from codegen.machine.pointers import Pointer, to_constant, to_stack
from codegen.machine.workspace import to_workspace
from common.errors import Error, quoted
from simulator.timing.cores import Core

EXACT_RULES = rules_for(fast_math=False)
_BYTES = parse_type("?xu8")

Allocator = Callable[[Builder, TensorType, str], Pointer]


@dataclass(frozen=True)
class Function:
    """`name(a pointer for each of inputs, a pointer to output, each of sizes)`, as assembly text.

    If `workspace` is not None, the last parameter points to that many bytes, and `source` has the size function too.
    """

    name: str
    inputs: Types
    output: TensorType
    source: str
    sizes: tuple[Unknown, ...] = ()
    fired: tuple[Rule, ...] = ()
    workspace: Size | None = None
    title: str = ""
    parameters: tuple[Parameter, ...] = ()

    @property
    def header(self) -> str:
        size_function = None if self.workspace is None else size_function_of(self.name)
        return header.render(self.name, self.title, self.parameters, size_function)


def require_target(core: Core | None, opt: int, sve: bool = False, accumulate: str | None = None) -> None:
    if not isinstance(opt, Integral) or opt not in (0, 2):
        raise Error(f"the optimisation level is 0 or 2, not {quoted(opt)}")
    if accumulate is not None and not (isinstance(accumulate, str) and accumulate == "f16"):
        raise Error(f"accumulate is 'f16' or None, not {quoted(accumulate)}")
    if sve and core and "sve" not in core.features:
        raise Error(f"{core.name} has no SVE\nhint: choose a core that has it, such as neoverse-v2")
    if sve and not opt:
        raise Error("-O 0 writes scalar loops, so it does not go with --sve")


def compile_expression(
    expression: str,
    inputs: Types,
    opt: int,
    name: str = "kernel",
    syntax: str = "gnu",
    *,
    core: Core | None = None,
    constants: Mapping[str, Constant] = MappingProxyType({}),
    rules: Sequence[Rule] = EXACT_RULES,
    sve: bool = False,
    accumulate: str | None = None,
) -> Function:
    """With no `core`, the function may use every feature."""
    require_target(core, opt, sve, accumulate)
    if not isinstance(syntax, str) or syntax not in RENDERERS:
        raise Error(f"unknown syntax {quoted(syntax)}; choose 'gnu', 'go' or 'apple'")
    if sve and syntax == "apple":
        raise Error("--sve does not go with Apple's syntax, since no Mac runs SVE")
    _require_names(name, [*inputs, *constants])
    text = " ".join(expression.split())
    root, inputs = parse_unified(text, inputs, constants)
    root, fired = rewrite(root, rules)

    stages = stages_of(root)
    arrays = [Parameter(key, type_, Register(Bank.GENERAL)) for key, type_ in [*inputs.items(), ("result", root.type)]]
    sizes = {each: Parameter(_size_name(each, inputs), None, Register(Bank.GENERAL)) for each in unknowns_of(inputs)}

    def build(allocate: Allocator) -> Function:
        code = _bound(Builder(core, opt, sve=sve, accumulate=accumulate), sizes)
        *sources, output = (Pointer(code, parameter.name, parameter.register) for parameter in arrays)
        _lower(code, stages, {Input(each.name, inputs[each.name]): each for each in sources}, output, allocate)
        parameters, sizer = [*arrays, *sizes.values()], ""
        if code.workspace_bytes:
            call = f"{size_function_of(name)}({', '.join(each.name for each in sizes.values())})"
            parameters.append(Parameter("workspace", _BYTES, code.workspace, f"{call} bytes"))
            sizer = "\n" + _size_function(name, code.workspace_bytes, sizes, syntax)
        title = f"result = {text}"
        source = finish(code, name, title, parameters, syntax) + sizer
        return Function(
            name, inputs, root.type, source, tuple(sizes), fired, code.workspace_bytes or None, title, tuple(parameters)
        )

    temporaries = [target.type for target in _temporaries(stages)]
    if not any(each.unknowns for each in temporaries) and sum(each.nbytes for each in temporaries) < STACK_LIMIT:
        with suppress(FrameTooLarge):  # Only the finished code says how much room the spills leave.
            return build(lambda code, type_, key: to_stack(code, type_.nbytes, key))
    return build(lambda code, type_, key: to_workspace(code, product(type_.shape) * type_.dtype.size, key))


def size_function_of(kernel: str) -> str:
    """The name of the function that takes the kernel's run-time sizes, and returns the bytes of its workspace."""
    return f"{kernel}_workspace_size"


def _size_function(kernel: str, nbytes: Size, sizes: Mapping[Unknown, Parameter], syntax: str) -> str:
    code = _bound(Builder(), sizes)
    code.add("str", (code.integer_constant(nbytes).x, Placeholder(Area.RESULT, 0)), 0)
    title = f"The bytes of workspace that {kernel} needs"
    return finish(code, size_function_of(kernel), title, list(sizes.values()), syntax)


def _bound(code: Builder, sizes: Mapping[Unknown, Parameter]) -> Builder:
    for unknown, parameter in sizes.items():
        code.bind(unknown, parameter.register)
    return code


def _lower(
    code: Builder, stages: Sequence[Stage], arrays: dict[Node, Pointer], output: Pointer, allocate: Allocator
) -> None:
    # Temporaries come first, since a matmul packs into whatever stack is left.
    arrays |= {target: allocate(code, target.type, target.name) for target in _temporaries(stages)}
    for stage in stages:
        # A stage moves the pointers that it is given, so all but the last get copies.
        last = stage is stages[-1]
        target = output if last else (arrays[stage.target] if stage.target else output).fork()
        pointers: dict[Node, Pointer] = {}
        for leaf in dict.fromkeys(map(storage_of, leaves_of(stage.root))):
            if isinstance(leaf, Stored):
                pointers[leaf] = target.fork()
            elif isinstance(leaf, Input):
                pointers[leaf] = arrays[leaf] if last else arrays[leaf].fork()
            elif not (leaf.uniform or _embeds_constants(code, stage.root)):
                pointers[leaf] = to_constant(code, leaf.data)
        if 0 not in stage.root.type.shape:
            _lower_stage(code, stage.root, pointers, target)


def _lower_stage(code: Builder, root: Node, pointers: Mapping[Node, Pointer], output: Pointer) -> None:
    anchor = next(iter(anchors_of(root)), None)
    if isinstance(anchor, Reduction):
        (lower_softmax if anchor.op == "softmax" else lower_totals)(code, root, anchor, pointers, output)
        return
    if code.sve:
        from codegen.loops import sve

        if sve.lower_stage(code, root, pointers, output):
            return
    (lower_matmul if anchor else lower_elementwise)(code, root, pointers, output)


def _embeds_constants(code: Builder, root: Node) -> bool:
    """Whether the stage may be an Advanced SIMD product, which packs them. SVE has only products of f32."""
    anchor = next(iter(anchors_of(root)), None)
    return isinstance(anchor, Matmul) and not (
        code.sve and {each.type.dtype.name for each in anchor.operands} == {"f32"}
    )


def _temporaries(stages: Sequence[Stage]) -> list[Input]:
    return list(dict.fromkeys(target for _, target in stages if target))


def _size_name(unknown: Unknown, inputs: Types) -> str:
    """After the place where it first appears."""
    return next(f"{key}_dim{type_.shape.index(unknown)}" for key, type_ in inputs.items() if unknown in type_.shape)


def _require_names(symbol: str, names: Sequence[str]) -> None:
    if not (isinstance(symbol, str) and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", symbol)):
        raise Error(f"{quoted(symbol)} cannot name a function: use letters, digits and '_', and no digit first")
    for key in names:
        if not (isinstance(key, str) and key.isidentifier()):
            raise Error(f"{quoted(key)} cannot name a tensor: it is not a Python identifier")
        if names.count(key) > 1:
            raise Error(f"{key!r} is both an input and a constant")
