import copy
import os
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from . import _native
from ._arrays import rows_of, training_rows_of
from ._parameters import (
    BACKEND,
    BOOLEAN,
    DISTANCE,
    FRACTION,
    NONE,
    check_parameters,
    integer,
    one_of,
)
from ._pca import PCA, require_model_path
from ._resources import context_of

MOST_DEFAULT_COMPONENTS = 50
RULES = {
    "n_components": integer(1) | FRACTION | NONE,
    "whiten": BOOLEAN,
    "metric": one_of("euclidean", "cosine"),
    "threshold": NONE | DISTANCE | one_of("auto"),
    "backend": BACKEND,
}


def flattened(X: Any) -> Any:
    """A stack or a list of images gets a row for each."""
    if isinstance(X, list | tuple) and len(X) > 0 and getattr(X[0], "ndim", 0) > 1:
        X = np.ma.stack(X) if any(map(np.ma.isMaskedArray, X)) else np.stack(X)
    return X.reshape(len(X), -1) if getattr(X, "ndim", 2) > 2 and len(X) > 0 else X


def checked_labels(y: Any) -> np.ndarray:
    labels = np.asarray(column_or_1d(y, warn=True))
    check_classification_targets(labels)
    return labels


class EigenfaceClassifier(ClassifierMixin, BaseEstimator):
    """Turk and Pentland's eigenfaces: a PCA, and the nearest known sample among its scores.

    X has a sample per row, or is a stack of images. The known samples are called the gallery.

    Parameters
    ----------
    n_components : int, float or None
        A count, or a fraction of the variance. None keeps all, up to 50.
    whiten : bool
        Whether every component gets unit variance before distances are taken.
    metric : "euclidean" or "cosine"
    threshold : None, "auto" or float
        `predict` gives `unknown_label` for a sample that is farther than this from everyone. "auto"
        takes it from the gallery. With None, every sample gets its nearest person.
    unknown_label : object
        By default -1 among numbers, and "unknown" among other labels.
    backend : "auto", "cpu" or "cuda"

    Attributes
    ----------
    classes_ : ndarray
        The people in the gallery.
    pca_ : PCA
    """

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        whiten: bool = False,
        metric: Literal["euclidean", "cosine"] = "euclidean",
        threshold: float | Literal["auto"] | None = None,
        unknown_label: object = None,
        backend: Literal["auto", "cpu", "cuda"] = "auto",
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.metric = metric
        self.threshold = threshold
        self.unknown_label = unknown_label
        self.backend = backend

    def fit(self, X: Any, y: Any) -> Self:
        """Finds the components of X, and makes its samples the gallery."""
        check_parameters(self, RULES)
        X = flattened(X)
        validate_data(self, X, y, reset=True, skip_check_array=True)
        labels = checked_labels(y)
        rows = training_rows_of(X, self, least_rows=2)
        count: Any = self.n_components or MOST_DEFAULT_COMPONENTS
        options = _native.Options(
            int(count) if isinstance(count, Integral) else float(count),
            solver="auto",
            whiten="pca" if self.whiten else "none",
            standardize=False,
            tolerance=None,
            seed=0,
            at_most=self.n_components is None,
        )
        model = _native.fit(context_of(self, rows.device), rows.handle(), options)
        empty = _native.Gallery(model, np.empty((0, 0)), [], [])
        self._keep(empty.with_samples(rows.handle(), list(map(str, labels))), labels)
        self.pca_ = PCA._from_model(model)
        return self

    def add(self, X: Any, y: Any) -> Self:
        """Adds samples of new or known people to the gallery. The components stay as they are."""
        handle, gallery = self._handle_and_gallery(X)
        added = checked_labels(y)
        if (added.dtype.kind in "OUS") != (self._labels.dtype.kind in "OUS"):
            raise ValueError("The labels must be all texts or all numbers, as in the gallery.")
        if self._labels.dtype.kind in "iu" and added.dtype.kind == "f":
            added = added.astype(np.int64)  # so that 1 does not become "1.0" in a file
        labels = np.concatenate([self._labels, added])
        self._keep(gallery.with_samples(handle, list(map(str, added))), labels)
        return self

    def remove(self, people: Any) -> Self:
        """Removes a person, or a list of them, from the gallery."""
        gallery = self._gallery()
        people = np.ravel(list(people) if isinstance(people, set) else people)
        if len(absent := people[~np.isin(people, self.classes_)]) > 0:
            raise ValueError(f"The gallery has no {absent[0]!s}.")
        leaves = np.isin(self._labels, people)
        self._keep(gallery.without(list(map(str, self._labels[leaves]))), self._labels[~leaves])
        return self

    def identify(self, X: Any, n_people: int = 3) -> tuple[np.ndarray, np.ndarray]:
        """The labels and the distances of each sample's nearest people, nearest first."""
        return self._match(X, n_people, np.inf)[:2]

    def predict(self, X: Any) -> np.ndarray:
        """Each sample's nearest person, or `unknown_label` beyond the threshold."""
        given = np.inf if self.threshold is None else self.threshold
        labels, distances, threshold = self._match(X, 1, None if given == "auto" else float(given))
        if self.threshold is None:
            return labels[:, 0]
        unknown = self.unknown_label
        if unknown is None:
            unknown = -1 if labels.dtype.kind in "iuf" else "unknown"
        if unknown in self.classes_.tolist():
            raise ValueError(f"{unknown!r} is a person in the gallery; set another unknown_label.")
        marker = np.array(unknown)
        are_alike = (marker.dtype.kind in "iuf") == (labels.dtype.kind in "iuf")
        result = labels[:, 0].astype(np.result_type(labels, marker) if are_alike else object)
        result[distances[:, 0] > threshold] = unknown
        return result

    def default_threshold(self) -> float:
        """The distance that `threshold="auto"` stands for."""
        return self._gallery().default_threshold(self.metric)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model and its gallery, with labels as texts, for `gpupca identify`.

        The metric and the threshold are not in the file. A pickle keeps them too.
        """
        gallery = self._gallery()
        require_model_path(path)
        model = _native.with_gallery(self.pca_._current_state().model, gallery)
        model.save(path, list(getattr(self, "feature_names_in_", [])))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads what `save` or `gpupca fit --gallery` wrote."""
        pca = PCA.load(path)
        gallery = _native.gallery_of(pca._state.model)
        if gallery is None:
            raise ValueError(f"{os.fspath(path)} has no gallery; fit it with --gallery.")
        loaded = cls(pca.n_components_, whiten=bool(pca.whiten))
        loaded._keep(gallery, np.array(gallery.parts()[1]))
        loaded.pca_ = copy.deepcopy(pca)  # which leaves the file's gallery behind
        for name in {"n_features_in_", "feature_names_in_"} & vars(pca).keys():
            setattr(loaded, name, getattr(pca, name))
        return loaded

    def _keep(self, gallery: _native.Gallery, labels: np.ndarray) -> None:
        """As arrays, which can be pickled. The library knows labels only as texts."""
        self._scores, _, self._names = gallery.parts()
        self._labels = labels
        self.classes_ = np.unique(labels)

    def _gallery(self, device: int = 0) -> _native.Gallery:
        check_is_fitted(self, "pca_")
        model = self.pca_._current_state().on(self, device)
        scores = np.require(self._scores, requirements="A")
        return _native.Gallery(model, scores, list(map(str, self._labels)), self._names)

    def _handle_and_gallery(self, X: Any) -> tuple[object, _native.Gallery]:
        check_is_fitted(self, "pca_")
        X = flattened(X)
        rows = rows_of(X, self)
        validate_data(self, X, reset=False, skip_check_array=True)
        return rows.handle(), self._gallery(rows.device)

    def _match(
        self, X: Any, people: int, threshold: float | None
    ) -> tuple[np.ndarray, np.ndarray, float]:
        handle, gallery = self._handle_and_gallery(X)
        entries, distances, threshold = gallery.identify(handle, self.metric, people, threshold)
        shape = -1, min(people, len(self.classes_))
        return self._labels[entries].reshape(shape), distances.reshape(shape), threshold
