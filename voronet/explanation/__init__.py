"""Why a row gets its label, and how far it may move without losing it."""

from voronet.explanation.cells import explain_by_cell
from voronet.explanation.points import explain_by_point
from voronet.explanation.result import BasePoint, Explanation, Inequality, Neighbor

__all__ = ["BasePoint", "Explanation", "Inequality", "Neighbor", "explain_by_cell", "explain_by_point"]
