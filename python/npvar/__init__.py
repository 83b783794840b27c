"""Learn a causal graph from a table, without assuming linear or additive effects.

`discover` learns the graph, and `check` holds one of your own against the table. `effect` says how much one variable
moves another, `drivers` what moves one outcome, `what_if` what happens everywhere if some are set, and `explain` what
made a row unusual.
The `CausalModel` that `discover` returns predicts, draws and scores rows by itself, and `load` reads a saved one.
`Npvar` is the paper's method, as a scikit-learn estimator.
"""

from importlib.metadata import version

from ._answers import Drivers, Explanation, ImpulseResponse, WhatIf
from ._estimator import Npvar
from ._feedback import NpvarWarning
from ._graphs import compare, shd, sid
from ._learn import check, discover, drivers, effect, explain, what_if
from ._model import CausalModel, Cause, ScoredRow, load
from ._results import Check, Discovery, Effect
from ._simulate import Sample, simulate

__version__ = version("npvar")
__all__ = [
    "CausalModel",
    "Cause",
    "Check",
    "Discovery",
    "Drivers",
    "Effect",
    "Explanation",
    "ImpulseResponse",
    "Npvar",
    "NpvarWarning",
    "Sample",
    "ScoredRow",
    "WhatIf",
    "check",
    "compare",
    "discover",
    "drivers",
    "effect",
    "explain",
    "load",
    "shd",
    "sid",
    "simulate",
    "what_if",
]
