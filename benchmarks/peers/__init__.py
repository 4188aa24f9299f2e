"""The parts of benchmarks/speed.py, which sets optab beside other tools."""
