"""C programs that call a kernel through its header, and write its result."""

from tests.oracles import run

STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")


def build_caller(kernel, arrays, sizes, nbytes, folder, compiler="aarch64-linux-gnu-gcc"):
    """The path of a static executable. `sizes` are the run-time ones, and the result has `nbytes`."""
    (folder / "kernel.h").write_text(kernel.header)
    (folder / "kernel.s").write_text(kernel.source)
    numbers = ", ".join(map(str, sizes))
    arguments = [*(f"(void *)input{index}" for index in range(len(arrays))), "result", *map(str, sizes)]
    if "kernel_workspace_size" in kernel.header:
        arguments.append(f"malloc(kernel_workspace_size({numbers}))")
    lines = ["#include <stdio.h>", "#include <stdlib.h>", '#include "kernel.h"']
    for index, array in enumerate(arrays.values()):
        lines.append(f"_Alignas(16) unsigned char input{index}[] = {{{', '.join(map(str, array.tobytes()))}}};")
    lines += ["int main(void) {", f"void *result = malloc({nbytes});", f"kernel({', '.join(arguments)});"]
    (folder / "main.c").write_text("\n".join([*lines, f"return !fwrite(result, {nbytes}, 1, stdout);", "}\n"]))
    run(compiler, *STRICT, "-static", "main.c", "kernel.s", "-o", "main", cwd=folder)
    return folder / "main"
