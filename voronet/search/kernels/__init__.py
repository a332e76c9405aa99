"""The numba kernels. Importing any of them imports numba.

Each search is ``classify(index, sites, codes, rows, answers)``. It writes a class index for each
row, or -1 where it gives the row up, as it does all that are not finite. It returns an estimate
of the processor cycles used, counted from its steps, by which indexes are compared.
"""
