"""What all the numba kernels share. Importing any of these modules imports numba.

An index's `kernels` module has a kernel for each query. `bound` stands for the index and the
`BasePoints`. Each returns an estimate of the processor cycles used, counted from its steps, by
which indexes are compared. Each gives up the rows that are far from the points, or not finite.

- ``classify(bound, rows, answers)`` writes the nearest point's class for each row, or `NO_CLASS`.
- ``nearest(bound, shares, found, excluded, rows, answers)`` is bound to a `VoteQuery` too. It
  writes the vote's winners, and its `shares` if there is an array for them. Given `Neighbours` as
  `found`, it fills those in instead, passing over the points of each row's `excluded` class.
"""
