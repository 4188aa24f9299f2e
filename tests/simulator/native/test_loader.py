"""Our own loading of compiled code, against LLVM's linker."""

import ctypes
import platform
import sys

from simulator.native import loader
from simulator.native.host import host

SELF_CONTAINED = """
define internal double @scale(double %x) cold noinline {
  %scaled = fmul double %x, 2.5
  ret double %scaled
}
define double @f(double %x) {
  %scaled = call double @scale(double %x)
  %sum = fadd double %scaled, 0.125
  ret double %sum
}
"""
WITH_A_VARIABLE = """
@last = internal global double 10.125
define double @f(double %x) {
  %last = load volatile double, ptr @last
  store volatile double %x, ptr @last
  ret double %last
}
"""
CALLING_OUT = """
declare double @elsewhere(double)
define double @f(double %x) {
  %result = call double @elsewhere(double %x)
  ret double %result
}
"""


def call(library):
    return ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(library["f"])(4.0)


def test_constants_and_calls_across_sections_resolve_as_with_llvm():
    code = host().backend.compile(SELF_CONTAINED)
    ours, llvms = host().link(code, ["f"]), host().backend.link(code, ["f"])
    assert call(ours) == call(llvms) == 10.125
    assert isinstance(ours, loader.Loaded) == ((sys.platform, platform.machine()) == ("linux", "x86_64"))


def test_what_it_cannot_load_goes_to_llvm():
    with_a_variable, calling_out = map(host().backend.compile, (WITH_A_VARIABLE, CALLING_OUT))
    assert loader.load(with_a_variable) is loader.load(calling_out) is None
    library = host().link(with_a_variable, ["f"])
    assert (call(library), call(library)) == (10.125, 4.0)
