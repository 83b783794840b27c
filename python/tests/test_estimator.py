"""`Npvar` as a scikit-learn estimator."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.validation import check_is_fitted

import npvar

DATA = npvar.simulate(3, 1000, graph="chain").data[["x2", "x0", "x1"]]


@pytest.mark.parametrize("regressor", ["spline", "knn", KNeighborsRegressor(30)])
def test_any_regressor_finds_the_chain_and_the_matrix_points_from_row_to_column(regressor):
    model = pickle.loads(pickle.dumps(npvar.Npvar(regressor).fit(DATA)))
    assert (model.layers_, model.causal_order_) == ([[1], [2], [0]], [1, 2, 0])
    assert model.adjacency_matrix_.tolist() == [[0, 0, 0], [0, 0, 1], [1, 0, 0]]
    assert np.allclose(model.residual_variances_, 0.5, atol=0.08) and list(model.feature_names_in_) == list(DATA)


def test_parameters_follow_scikit_learn_s_conventions():
    model = npvar.Npvar(KNeighborsRegressor(), eta=0.1).set_params(regressor__n_neighbors=40, published=True)
    twin = clone(model.fit(DATA))
    assert twin.get_params()["regressor__n_neighbors"] == 40 and twin.regressor is not model.regressor
    assert not hasattr(model.regressor, "n_features_in_") and repr(npvar.Npvar(eta=0.1)) == "Npvar(eta=0.1)"
    check_is_fitted(model)
    with pytest.raises(NotFittedError):
        check_is_fitted(twin)
    with pytest.raises(ValueError, match="gamma"):
        model.set_params(gamma=1)


def test_a_regressor_s_exception_comes_back_as_itself():
    fault = LookupError("mine")

    class Faulty(KNeighborsRegressor):
        def predict(self, X):
            raise fault

    with pytest.raises(LookupError) as caught:
        npvar.Npvar(Faulty()).fit(DATA)
    assert caught.value is fault


def test_labels_gaps_and_bad_regressors_are_refused():
    with pytest.raises(ValueError, match='"x0" has missing values'):
        npvar.Npvar().fit(DATA.assign(x0=DATA["x0"].where(DATA["x0"] < 1)))
    with pytest.raises(ValueError, match="magic"):
        npvar.Npvar("magic").fit(DATA)
    with pytest.raises(TypeError):
        npvar.Npvar(3).fit(DATA)
