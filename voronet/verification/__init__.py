"""Runs a finished model or file against what it claims to keep."""

from voronet.verification.checks import verify
from voronet.verification.report import Verification

__all__ = ["Verification", "verify"]
