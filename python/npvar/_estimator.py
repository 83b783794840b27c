"""NPVAR as a scikit-learn estimator."""

import importlib
import inspect
import os
from typing import Any

import numpy as np

from . import _native
from ._columns import library_of, package_of
from ._feedback import Seed, as_seed, progress_line, warn, whole
from ._model import CausalModel
from ._regressors import chosen
from ._tables import file_name, paths_among, to_table


class Npvar:
    """NPVAR (Gao, Ding and Aragam, 2020), for complete numbers whose noise variances are equal.

    It follows scikit-learn's conventions, and does not need that package. For any other table, use `discover`.

    Parameters
    ----------
    regressor
        Any scikit-learn regressor, or one of "spline", "nadaraya-watson", "knn", "local-polynomial", "kernel-ridge",
        "boosted-trees" and "least-squares".
    eta
        The width of a layer, in the data's units squared. By default it follows from standard errors.
    published
        Whether to run the algorithm exactly as published, without the tuning.
    knowledge
        A file of tiers, forbidden edges and required edges, in Tetrad's format.
    allow_slow
        Whether to go ahead when a kernel regressor would take many minutes.
    random_state
        The seed of the splits.
    threads, progress
        As for `discover`. A scikit-learn regressor is called from one thread unless told otherwise.

    Attributes
    ----------
    layers_
        The columns in each layer, by their numbers.
    causal_order_
        The columns' numbers, causes first.
    adjacency_matrix_
        1 at [i, j] is an edge from column i to column j. That is the transpose of lingam's.
    residual_variances_
        Each column's, given those before it.
    discovery_
        The whole result, with the names, the edges' strengths and the warnings.
    """

    def __init__(
        self,
        regressor: Any = "spline",
        eta: float | None = None,
        *,
        published: bool = False,
        knowledge: str | os.PathLike[str] | None = None,
        allow_slow: bool = False,
        random_state: Seed = 0,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.regressor = regressor
        self.eta = eta
        self.published = published
        self.knowledge = knowledge
        self.allow_slow = allow_slow
        self.random_state = random_state
        self.threads = threads
        self.progress = progress

    def fit(self, X: Any, y: None = None) -> "Npvar":
        """Find the layers and the edges of a table. `y` is ignored. An exception of the regressor's is raised as is."""
        table, is_own = to_table(X, reads_index=False), not isinstance(self.regressor, str)
        parameters = self.get_params(deep=False) | {
            "regressor": chosen(self.regressor),
            "seed": as_seed("random_state", self.random_state),
            "threads": whole("threads", self.threads or int(is_own)),
        }
        with progress_line(self.progress) as show:
            found = _native.fit(table, _native.Knowledge(self.knowledge, [], [], [], [], []), parameters, show)
        self.discovery_ = CausalModel(found, table, library_of(X), paths_among(X, self.knowledge), file_name(X))

        number = {name: j for j, name in enumerate(table.names())}
        self.n_features_in_ = len(number)
        vars(self).pop("feature_names_in_", None)
        if package_of(X):
            self.feature_names_in_ = np.array(table.names(), dtype=object)
        self.layers_ = [[number[name] for name in layer] for layer in self.discovery_.layers]
        self.causal_order_ = [j for layer in self.layers_ for j in layer]
        self.adjacency_matrix_ = np.zeros((len(number), len(number)), dtype=int)
        for cause, effect in found.graph().edges():
            self.adjacency_matrix_[number[cause], number[effect]] = 1
        variances = [value for layer in self.discovery_._fields["layers"] for value in layer["residual_variances"]]
        self.residual_variances_ = np.array(variances)[np.argsort(self.causal_order_)]
        warn(found.warnings())
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, and if `deep` the regressor's too, as `regressor__name`."""
        parameters = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        if deep and hasattr(self.regressor, "get_params"):
            parameters |= {f"regressor__{name}": value for name, value in self.regressor.get_params().items()}
        return parameters

    def set_params(self, **parameters: Any) -> "Npvar":
        """Set parameters by the names that `get_params` gives."""
        for name, value in sorted(parameters.items(), key=lambda item: "__" in item[0]):
            if name not in self.get_params():
                raise ValueError(f"Npvar has no parameter {name!r}")
            if "__" in name:
                self.regressor.set_params(**{name.partition("__")[2]: value})
            else:
                setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        utils = importlib.import_module("sklearn.utils")
        return utils.Tags(estimator_type=None, target_tags=utils.TargetTags(required=False))

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (item for item in self.get_params(deep=False).items() if item[1] != defaults[item[0]].default)
        return f"Npvar({', '.join(f'{name}={value!r}' for name, value in changed)})"
