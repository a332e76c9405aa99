"""`moves`, compiled. Short searches run the same source in the interpreter and never load this."""

from numba.extending import register_jitable

from voronet.jit import kernel
from voronet.minimize.fewest import moves

for _small in (moves.dot, moves.remove, moves.normalise, moves.project, moves.aim, moves.worth):
    register_jitable(error_model="numpy", forceinline=True, _nrt=False, fastmath={"reassoc"})(
        _small
    )
register_jitable(error_model="numpy")(moves.turn)

improve = kernel(moves.improve)
