"""The kinds of decision rule behind a `Model`. Only `rule_for` asks which kind it has."""

from voronet.core.codebook import Codebook
from voronet.core.inputs import Encoded
from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.network import Network
from voronet.core.provenance import Provenance
from voronet.rules.encoded import EncodedRule
from voronet.rules.integer import IntegerRule
from voronet.rules.nearest import NearestRule
from voronet.rules.rule import Rule, Source
from voronet.rules.threshold import ThresholdRule
from voronet.search import Plan

__all__ = ["EncodedRule", "NearestRule", "Rule", "Source", "rule_for"]


def rule_for(
    source: Source | Encoded, provenance: Provenance | None = None, plan: Plan | None = None
) -> Rule:
    """The rule that `source` defines. `plan` is a search index that was saved with it."""
    if isinstance(source, Encoded):
        return EncodedRule(source.stage, rule_for(source.inner, provenance, plan))
    if isinstance(source, Codebook):
        return NearestRule(source, provenance, plan)
    if isinstance(source, Network):
        return ThresholdRule(source, provenance)
    if isinstance(source, IntegerCodebook):
        return IntegerRule(source, provenance)
    raise ValueError(f"a model is made of a Codebook or a Network, not a {type(source).__name__}")
