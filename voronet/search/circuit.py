from voronet.search.network import NetworkEngine as NetworkRunner  # noqa: F401  # SHIM
