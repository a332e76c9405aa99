"""`moves`, compiled. Short searches run the same source in the interpreter and never load this."""

from numba.extending import register_jitable

from voronet.minimize.separation import lines, moves
from voronet.support.jit import kernel

for _small in (
    *(lines.remove, lines.normalise, lines.project, lines.worth, lines.aim),
    *(moves.mark, moves.reweigh),
):
    register_jitable(error_model="numpy", forceinline=True, _nrt=False)(_small)
register_jitable(error_model="numpy")(lines.sweep)

improve = kernel(moves.improve)
