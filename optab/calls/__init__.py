"""CALL: a function and its arguments as text, such as `saxpy(n, f32(2), f32[n], f32[n])`."""
