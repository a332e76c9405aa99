"""The largest jobs that voronet takes. Anything larger is refused before the work starts."""

# Of a table to compile or a codebook. `predict` takes any number of rows.
MOST_ROWS = 100_000_000
MOST_FEATURES = 1_000_000
MOST_VALUES = 2**31  # rows times features: 16 GiB as float64
MOST_CLASSES = 10_000_000
LONGEST_LINE = 32 * MOST_FEATURES  # characters, in a text file
MOST_ENCODED = 50_000  # features that an input stage makes of the raw columns

# Of an explicit network.
MOST_WEIGHTS = 2**28  # planes times features
MOST_CELLS = 2**23
MOST_LINKS = 2**26

_FEWER_ROWS = "use a sample of the rows, or train prototypes in batches with LVQ.partial_fit"
_FEWER_FEATURES = "reduce them first, for instance by PCA"
_FEWER_POINTS = "build it from fewer base points, such as the prototypes of voronet.LVQ"


def check_table(rows: int, features: int) -> None:
    """Refuse base points or training rows of this shape, if they are too many."""
    _check(features, MOST_FEATURES, "features", _FEWER_FEATURES)
    _check(rows, MOST_ROWS, "rows", _FEWER_ROWS)
    _check(int(rows) * int(features), MOST_VALUES, "values (rows times features)", _FEWER_ROWS)


def check_encoding(columns: int, features: int) -> None:
    """Refuse an input stage of this size, if it is too wide."""
    _check(columns, MOST_FEATURES, "columns", _FEWER_FEATURES)
    _check(features, MOST_ENCODED, "encoded features", "merge rare categories, or leave out ids")


def check_map(features: int, outputs: int) -> None:
    """Refuse a full matrix of this shape, if it is too big."""
    _check(
        features * outputs,
        MOST_WEIGHTS,
        "weights in the affine map",
        "project all columns, or none",
    )


def check_classes(classes: int) -> None:
    """Refuse this number of distinct labels, if it is too many."""
    _check(classes, MOST_CLASSES, "classes", "check that the labels are no ids, or merge some")


def check_network(planes: int, features: int, cells: int, links: int) -> None:
    """Refuse an explicit network of this size, if it is too big."""
    _check(features, MOST_FEATURES, "features", _FEWER_FEATURES)
    _check(int(planes) * int(features), MOST_WEIGHTS, "weights in the network", _FEWER_POINTS)
    _check(cells, MOST_CELLS, "cells in the network", _FEWER_POINTS)
    _check(links, MOST_LINKS, "links in the network", _FEWER_POINTS)


def _check(count: int, most: int, things: str, cure: str) -> None:
    if count > most:
        raise ValueError(f"{count:,} {things} are over the limit of {most:,}; {cure}")
