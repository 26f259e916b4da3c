"""Short compiled loops, and the threads that run them.

Kernels are serial and release the GIL. Most reduce *segments*: runs of adjacent rows between
consecutive `edges`, each giving one row of `out`. Row indices are unsigned, because Numba's check
for negative indices would stop a loop from being vectorised.

A kernel calls only kernels of its own file: Numba's cache does not notice changes elsewhere. It
never prints or calls back into Python, which the cache does not provide for.
"""
