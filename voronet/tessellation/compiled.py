"""`insertion`, compiled. Small jobs run the same source in the interpreter and never load this."""

from numba.extending import overload, register_jitable

from voronet.support.jit import kernel
from voronet.tessellation import digits, insertion, predicates

for _small in (
    *(digits.carry, digits.add_float, digits.add_product),
    *(predicates.expand, predicates.expansion_error),
    *(insertion.place, insertion.conflict, insertion.locate, insertion.dig, insertion.fill),
):
    register_jitable(error_model="numpy", forceinline=True, _nrt=False)(_small)
register_jitable(error_model="numpy", _nrt=False)(insertion.probe)
overload(predicates.estimate, strict=False, jit_options={"_nrt": False, "forceinline": True})(
    lambda points, scale, rank, rows, m, work: predicates.estimate_by_minors
)
overload(predicates.exact_sign, strict=False, jit_options={"_nrt": True})(
    lambda points, rows, m, rank: digits.exact_sign
)

insert = kernel(insertion.insert)
find_ties = kernel(insertion.find_ties)
