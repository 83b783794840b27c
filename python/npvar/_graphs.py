"""Graphs as users give them, and the distances between them."""

import os
import re
from collections.abc import Mapping
from typing import Any

from . import _native
from ._columns import library_of
from ._results import Discovery

GRAPH_TEXT = re.compile(r"[{\n]|->|<-| -- |^\s*graph\s*\[|^\s*<")
"""What the text of a graph has, and the name of a file seldom does."""


def to_graph(graph: Any) -> _native.Graph:
    """The engine's graph of a result, a text, a file, a networkx graph, a frame of edges, or pairs of names."""
    if isinstance(graph, Discovery):
        return graph._found.graph()
    if isinstance(graph, str) and GRAPH_TEXT.search(graph) and not os.path.isfile(graph):
        return _native.Graph.parse(graph)
    if isinstance(graph, str | os.PathLike):
        return _native.Graph.read(graph)
    names: list[Any] = []
    if hasattr(graph, "is_directed"):
        names = list(graph.nodes)
        edges = [(a, b, {"decided": graph.is_directed(), **marks}) for a, b, marks in graph.edges(data=True)]
    elif library_of(graph):
        if not {"from", "to"} <= set(graph.columns):
            raise ValueError("a frame of edges needs the columns 'from' and 'to'")
        rows = graph.to_dicts() if library_of(graph) == "polars" else graph.to_dict("records")
        edges = [(row["from"], row["to"], row) for row in rows]
    else:
        edges = [(a, b, {}) for a, b in graph]
    links = [(str(a), str(b), _mark(m, "decided", True), _mark(m, "confounded", False)) for a, b, m in edges]
    every_name = dict.fromkeys([*map(str, names), *(name for link in links for name in link[:2])])
    return _native.Graph(list(every_name), links, not hasattr(graph, "is_directed") or graph.is_directed())


def _mark(marks: Mapping[str, Any], name: str, default: bool) -> bool:
    """An edge's attribute, in which a missing value says nothing."""
    text = str(marks.get(name)).strip().lower()
    if text in ("none", "nan", "<na>", ""):
        return default
    if text in ("true", "t", "yes", "1", "1.0"):
        return True
    if text in ("false", "f", "no", "0", "0.0"):
        return False
    raise ValueError(f"an edge's {name!r} is {marks[name]!r}, and must be true, false or missing")


def compare(found: Any, truth: Any) -> dict[str, Any]:
    """How far a graph is from the true one, over the variables that either names.

    The measures are those of `npvar compare`: shd, correct, reversed, missing, extra, sid, and precision and recall
    for all edges, for adjacencies and for decided arrows. A graph may be given in any form that `check` takes.
    """
    return _native.compare(to_graph(found), to_graph(truth))


def shd(found: Any, truth: Any) -> int:
    """The structural Hamming distance: a missing, an extra and a reversed edge count one each."""
    return int(compare(found, truth)["shd"])


def sid(found: Any, truth: Any) -> int:
    """The structural intervention distance: the effects that adjusting for the found parents would misstate."""
    distance = compare(found, truth)["sid"]
    if distance is None:
        raise ValueError("a graph with a cycle has no structural intervention distance")
    return int(distance)
