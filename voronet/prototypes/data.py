from voronet.support.arrays import LabelledRows as Labelled  # noqa: F401  # SHIM
