from voronet.support.max_margin import Plane, max_margin_plane as widest  # noqa  # SHIM
