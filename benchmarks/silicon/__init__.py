"""Published measurements of real cores, and the code that repeats them on the simulator."""
