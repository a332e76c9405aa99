"""The builder's entry point, which loads the constructions only when it is called."""

from typing import Any

from voronet.builder.switches import Switches
from voronet.core.codebook import Codebook
from voronet.core.network import Network


def build_network(
    codebook: Any,
    y: Any = None,
    *,
    merge_planes: bool = True,
    prune_links: bool = True,
    merge_cells: bool = True,
    default_class: bool = True,
) -> Network:
    """The threshold network that gives the nearest base point's class everywhere in space.

    Each switch turns on a pass that makes the network smaller and keeps the whole boundary.

    Parameters
    ----------
    codebook : Codebook, Model, or array or data frame of shape (n, features)
    y : array of shape (n,), optional
        The labels, if `codebook` is a table.
    merge_planes : bool
        Pairs of points with the same plane between them share one unit.
    prune_links : bool
        A cell is linked only to the planes that bound it.
    merge_cells : bool
        Cells of a class become one where their union is convex. Above three dimensions, only
        whole classes do.
    default_class : bool
        One class has no cells, and answers when no cell fires.

    Raises
    ------
    ValueError
        If the network would be too big, or float64 could not place its planes.

    Examples
    --------
    >>> build_network([[0, 0], [0, 1], [2, 0], [2, 1]], list("aabb"))
    <Network: 1 planes, 1 cells, 1 links, depth 0>
    """
    from voronet.builder.construction import construct

    source = getattr(codebook, "codebook", codebook)
    if source is None:
        raise ValueError("codebook holds no base points; a model made from a Network has none")
    if isinstance(source, Codebook) != (y is None):
        raise ValueError("pass either a Codebook or Model alone, or a table with its labels y")
    book = source if y is None else Codebook(source, y)
    return construct(book, Switches(merge_planes, prune_links, merge_cells, default_class))
