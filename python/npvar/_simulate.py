"""Tables drawn from random graphs."""

from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._feedback import Seed, as_seed, whole
from ._graphs import to_graph
from ._tables import table_to_frame

SHAPES = ("erdos-renyi", "chain", "scale-free")


class Sample(NamedTuple):
    """A table, with the graph that made it."""

    data: Any
    """A pandas frame, or NumPy's records without pandas. Its columns are shuffled."""
    edges: list[tuple[str, str]]
    """The true edges, as pairs of a cause and an effect."""


def simulate(
    variables: int = 10,
    rows: int = 1000,
    *,
    graph: Any = "erdos-renyi",
    edges: int | None = None,
    mechanism: str = "sine",
    noise: str = "gaussian",
    noise_variance: float | tuple[float, float] = 0.5,
    standardise: bool = False,
    labels: float = 0.0,
    counts: float = 0.0,
    gaps: float = 0.0,
    lags: int = 0,
    seed: Seed = 0,
) -> Sample:
    """Draw a table in which each variable is a function of its parents, plus noise.

    `graph` is "erdos-renyi", "chain", "scale-free", or a graph in any form that `check` takes. A random one has about
    `edges` edges, by default one for each variable. `mechanism` is "linear", "sine", "additive-gp" or "joint-gp", and
    `noise` is "gaussian", "uniform", "laplace" or "exponential". `noise_variance` may be a range from which each
    variable draws its own. `labels` and `counts` are the probabilities that a variable is such, and `gaps` that a cell is
    missing. With `lags`, the rows are steps in time, and each edge acts from up to this many steps back.
    """
    recipe: dict[str, Any] = dict(locals())
    recipe["edges"] = min(variables, variables * (variables - 1) // 2) if edges is None else edges
    recipe |= {name: whole(name, recipe[name]) for name in ("variables", "rows", "edges", "lags")}
    recipe["seed"] = as_seed("seed", seed)
    recipe["noise_variance"] = tuple(np.broadcast_to(noise_variance, 2))
    is_random = isinstance(graph, str) and graph in SHAPES
    table, truth = _native.simulate(graph if is_random else "", None if is_random else to_graph(graph), recipe)
    return Sample(table_to_frame(table, ""), truth.edges())
