"""What all the numba kernels share. Importing any of these modules imports numba.

An index's `kernels` module has a kernel for each query. `bound` stands for the index and the
`BasePoints`. Each returns an estimate of the processor cycles used, counted from its steps, by
which indexes are compared. Each gives up the rows that are far from the points, or not finite.

- ``classify(bound, rows, answers)`` writes a class index for each row, or `NO_CLASS`.
- ``nearest(bound, rows, excluded, found)`` fills in empty `Neighbours`, passing over the points
  of each row's excluded class.
"""
