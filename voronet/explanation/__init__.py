"""Why a row gets its label, and how far it may move without losing it."""

from voronet.explanation.kinds import explain
from voronet.explanation.result import BasePoint, Explanation, Inequality, Neighbor

__all__ = ["BasePoint", "Explanation", "Inequality", "Neighbor", "explain"]
