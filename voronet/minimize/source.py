from collections import namedtuple  # SHIM

Source = namedtuple("Source", "data engine rows network build")
