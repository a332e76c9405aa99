from voronet.prototypes.som.lattice import Lattice as Grid  # noqa: F401  # SHIM
