"""Learn a causal graph from a table, without assuming linear or additive effects.

`discover` learns the graph, `effect` says how much one variable moves another, and `check` holds a
graph of your own against the table. `Npvar` is the paper's method, as a scikit-learn estimator.
"""

from importlib.metadata import version

from ._estimator import Npvar
from ._feedback import NpvarWarning
from ._graphs import compare, shd, sid
from ._learn import check, discover, effect
from ._results import Check, Discovery, Effect
from ._simulate import Sample, simulate

__version__ = version("npvar")
__all__ = [
    "Check",
    "Discovery",
    "Effect",
    "Npvar",
    "NpvarWarning",
    "Sample",
    "check",
    "compare",
    "discover",
    "effect",
    "shd",
    "sid",
    "simulate",
]
