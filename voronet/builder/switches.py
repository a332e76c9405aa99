"""Which of the exact pruning passes are on."""

from typing import NamedTuple


class Switches(NamedTuple):
    """See `build_network`."""

    merge_planes: bool
    prune_links: bool
    merge_cells: bool
    default_class: bool
