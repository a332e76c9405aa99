"""The partition, compiled. Small jobs interpret the same source and never load this."""

from numba.extending import register_jitable

from voronet.builder import facets, leaves, links, polytopes, tree
from voronet.support.jit import kernel

for _small in (polytopes.height, polytopes.slack, polytopes.extent, polytopes.move, leaves.cosine):
    register_jitable(error_model="numpy", _nrt=False, forceinline=True)(_small)
for _large in (
    *(polytopes.clip, polytopes.cut, polytopes.is_clean, polytopes.trim, facets.nearest_site),
    *(leaves.outline, leaves.is_sharp, leaves.find_witness),
    *(leaves.distance, leaves.is_within, leaves.is_near_core, tree.is_speck),
    *(links.rim, links.stops_at_orthant, links.lies_within),
    *(tree.coincide, tree.choose_plane, tree.settle, tree.split),
):
    register_jitable(error_model="numpy", _nrt=False)(_large)

cut_facets = kernel(facets.cut_facets)
keep_convex = kernel(facets.keep_convex)
link_leaves = kernel(links.link_leaves)
match_cells = kernel(links.match_cells)
grow = kernel(tree.grow)
merge_siblings = kernel(tree.merge_siblings)
