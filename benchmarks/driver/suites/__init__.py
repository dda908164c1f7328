"""Each module here is a suite. Its docstring is its summary, and it defines:

ENTRANTS            who takes part
report(run)         yields its tables, from a command.Run
CORES, SIZE, ROUNDS its defaults, if not those of command.py
BANDWIDTH           whether its tables need the memory bandwidth
workloads(names)    its cases, if they are not matrices
"""
