"""Integer models: `fitting` trains them within a budget of bytes, and `engine` runs them."""

from voronet.integer.fitting import Sized, fit_within

__all__ = ["Sized", "fit_within"]
