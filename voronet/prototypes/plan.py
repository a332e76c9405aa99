from voronet.support.choices import LVQ_METHODS as METHODS  # noqa: F401  # SHIM
