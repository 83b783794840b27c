"""Graphs as users give them, and the distances between them."""

import os
from collections.abc import Mapping
from typing import Any

from . import _native
from ._columns import library_of
from ._results import Discovery


def to_graph(graph: Any) -> _native.Graph:
    """The engine's graph of a result, a text, a file, a networkx graph, a frame of edges, or pairs of names."""
    if isinstance(graph, Discovery):
        return graph._found.graph()
    if isinstance(graph, str) and any(mark in graph for mark in ("{", "\n", "->")):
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
    return default if str(marks.get(name)).lower() in ("none", "nan", "<na>", "") else bool(marks[name])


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
