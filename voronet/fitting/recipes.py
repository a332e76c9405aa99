"""The kinds of model that are compared."""

from typing import NamedTuple

from voronet.prototypes.settings import CANDIDATES


class Space(NamedTuple):
    """Where distances are measured: a scaling, and what is then learnt from the labels."""

    scaling: str
    relevance: bool = False
    projection: bool = False

    @property
    def is_learnt(self) -> bool:
        return self.relevance or self.projection

    def __str__(self) -> str:
        if self.projection:
            return f"{self.scaling}, learnt projection"
        return f"{self.scaling}, learnt weights" if self.relevance else self.scaling


class VoteRecipe(NamedTuple):
    """A vote among the table's own rows."""

    space: Space
    metric: str = "euclidean"
    n_neighbors: int = 1
    weights: str = "uniform"

    @property
    def family(self) -> tuple:
        """What the recipes share that differ only in their tuning."""
        return self.space, self.metric

    def __str__(self) -> str:
        voters = f"{self.n_neighbors} neighbours" if self.n_neighbors > 1 else "1 neighbour"
        by_distance = " by distance" if self.weights == "distance" else ""
        return f"{voters}{by_distance}, {self.metric}, {self.space}"


class PrototypeRecipe(NamedTuple):
    """Prototypes, trained by LVQ's soft rule with an inverse temperature and a jitter."""

    space: Space
    n_prototypes: int
    tuning: tuple[float, float] = CANDIDATES[0]
    is_taught: bool = False  # whether it also learns from synthetic rows, labelled by a teacher

    @property
    def family(self) -> tuple:
        """What the recipes share that differ only in their tuning."""
        return self.space, self.n_prototypes, self.is_taught

    def __str__(self) -> str:
        kind = "distilled prototypes" if self.is_taught else "prototypes"
        return f"{self.n_prototypes:,} {kind}, {self.space}"


Recipe = VoteRecipe | PrototypeRecipe
