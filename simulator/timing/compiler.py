"""A program that turns the model's own functions into object code, with numba.

Its arguments are a pipeline's module and a name for the C function. It writes to standard output.
"""

import gc
import inspect
import sys
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.extending import register_jitable

from simulator.native.backend import this_host
from simulator.timing import (
    caches,
    in_order,
    journal,
    memo,
    memory,
    model,
    out_of_order,
    predictor,
    prefetcher,
    questions,
    records,
    schedule,
    states,
    store_queue,
)
from simulator.timing.model import Model, Run

_MODULES = (
    *(model, records, in_order, out_of_order, schedule),
    *(questions, predictor, memory, caches, prefetcher, store_queue),
    *(memo, journal, states),
)
# The model allocates nothing and raises nothing, so its code needs neither numba's run-time library nor Python.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}

# numba cannot say that the arrays are distinct, which lets LLVM keep their cells in registers.
_WRAPPER = """
define void @"{symbol}"(ptr noalias %pipeline, ptr noalias %records, ptr noalias %accounts, ptr noalias %caches,
                        ptr noalias %predictor, ptr noalias %memo,
                        ptr noalias %trace, i64 %length, ptr noalias %place) {{
  call void @"{inner}"(ptr %pipeline, ptr %records, ptr %accounts, ptr %caches, ptr %predictor, ptr %memo,
                       ptr %trace, i64 %length, ptr %place) alwaysinline
  ret void
}}
"""


def object_code(run: Run, symbol: str) -> bytes:
    """A C function for this host. It takes the model's arrays, the trace, its length, and a place that it moves on."""
    function = _c_function(run)
    source = function.inspect_llvm().replace(" noinline", " alwaysinline")  # numba keeps the body out of its C shell
    source += _WRAPPER.format(symbol=symbol, inner=function.native_name)
    module = llvm.parse_assembly(source, context=llvm.create_context())
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != symbol:
            value.linkage = "internal"
    for each in module.functions:
        if not each.is_declaration:
            each.add_function_attribute("alwaysinline")  # only now, or numba would inline anew in every caller
    if llvm.get_process_triple().startswith("x86_64"):
        llvm.set_option("", "-x86-cmov-converter=false")  # as branches, the model's `max` and `min` are ill predicted
    machine = this_host().machine(level=3)
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.loop_unrolling = False  # most of the loops run once or twice
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


def _c_function(run: Run) -> Any:
    _register_functions()

    def entry(
        pipeline: Any,
        records: Any,
        accounts: Any,
        caches: Any,
        predictor: Any,
        memo: Any,
        trace: Any,
        length: int,
        place: Any,
    ) -> None:
        arrays = Model(pipeline, records, accounts, caches, predictor, memo)
        place[0], place[1], place[2] = run(arrays, trace, length, (place[0], place[1], place[2]))

    cells = numba.types.CPointer(numba.int64)  # numba would test every index into an array for being negative
    return numba.cfunc(numba.void(*[cells] * len(Model._fields), cells, numba.int64, cells), **_OPTIONS)(entry)


def _register_functions() -> None:
    for module in _MODULES:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)


if __name__ == "__main__":
    gc.disable()  # the process is short-lived, and collecting would take a good part of its time
    sys.stdout.buffer.write(object_code(sys.modules[sys.argv[1]].run, sys.argv[2]))
