"""Keeps an estimator's fitted attributes and the library's model in step.

Code that was written for scikit-learn changes those attributes, to flip a sign or to keep fewer
components, and expects `transform` to follow.
"""

import json
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from . import _native
from ._resources import context_of

VECTORS = ("mean", "explained_variance", "explained_variance_ratio", "singular_values")
PUBLISHED = (  # the attributes that come from a model, but for the count of features
    *(name + "_" for name in VECTORS),
    *("components_", "n_components_", "n_samples_", "noise_variance_", "report_", "scale_"),
    "_mean_remainder",
    "_feature_variance",
)


def seed_of(estimator: Any) -> int:
    seed = estimator.random_state or 0
    return int(
        seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31)
    )


def whitening_of(estimator: Any) -> str:
    return "zca" if estimator.whiten == "zca" else "pca" if estimator.whiten else "none"


def fingerprint(estimator: Any) -> tuple[object, ...]:
    """Of all but the components, which are the model's own memory."""
    scale = getattr(estimator, "scale_", None)
    return (
        estimator.whiten,
        getattr(estimator, "missing", "error"),
        np.asarray(estimator.mean_).tobytes(),
        None if scale is None else np.asarray(scale).tobytes(),
        np.asarray(getattr(estimator, "explained_variance_", 0)).tobytes(),
        float(getattr(estimator, "noise_variance_", 0)),
    )


class State:
    def __init__(self, model: _native.Model, estimator: Any, components: np.ndarray) -> None:
        estimator.components_ = self.components = components
        self.model = model
        self.fingerprint = fingerprint(estimator)

    @classmethod
    def publish(cls, model: _native.Model, estimator: Any) -> "State":
        """Sets the estimator's attributes from the model."""
        parts = model.parts()
        attributes = vars(estimator)
        for name in (*VECTORS, "n_samples"):
            attributes[name + "_"] = parts[name]
        estimator.noise_variance_ = parts["mean"].dtype.type(parts["noise_variance"])
        estimator.scale_ = parts["scale"] if parts["scale"].size else None
        estimator.n_components_, estimator.n_features_in_ = parts["components"].shape
        estimator._mean_remainder = parts["mean_remainder"]
        estimator._feature_variance = parts["feature_variance"]
        attributes.pop("report_", None)
        attributes.pop("_schema", None)
        return cls(model, estimator, parts["components"])

    @classmethod
    def assemble(cls, estimator: Any) -> "State":
        """Makes the model from the estimator's attributes, of which it needs only two."""
        components = np.asarray(estimator.components_)
        k, p = components.shape

        def vector(name: str, default: Any, size: int) -> np.ndarray:
            value = getattr(estimator, name, None)
            return np.array(default if value is None else value, np.float64).ravel()[:size]

        has_same_features = p == np.size(getattr(estimator, "_mean_remainder", ()))
        n = getattr(estimator, "n_samples_", 2)
        variance = vector("explained_variance_", np.zeros(k), k)
        report = getattr(estimator, "report_", None)
        singular = vector("singular_values_", np.zeros(k), k)
        # Whitening divides by these, so they follow a change of the variances.
        implied = np.sqrt(variance * (n - 1))
        agree = singular.shape == implied.shape and np.allclose(
            singular, implied, rtol=1e-6, atol=0
        )
        model = _native.assemble(
            {
                "components": np.array(components, np.result_type(components, np.float32)),
                "mean": np.array(estimator.mean_, np.float64).ravel(),
                "mean_remainder": vector("_mean_remainder", np.zeros(p), p),
                "scale": vector("scale_", [], p),
                "feature_variance": vector("_feature_variance", [], p if has_same_features else 0),
                "singular_values": singular if agree else implied,
                "explained_variance": variance,
                "explained_variance_ratio": vector("explained_variance_ratio_", np.zeros(k), k),
                "noise_variance": float(getattr(estimator, "noise_variance_", 0)),
                "n_samples": int(n),
                "whiten": whitening_of(estimator),
                "missing": getattr(estimator, "missing", "error"),
                "report": json.dumps(report) if report else "",
                "schema": getattr(estimator, "_schema", "") if has_same_features else "",
            }
        )
        return cls(model, estimator, model.parts()["components"])

    def is_current(self, estimator: Any) -> bool:
        return (
            estimator.components_ is self.components and fingerprint(estimator) == self.fingerprint
        )

    def on(self, estimator: Any, device: int) -> _native.Model:
        """The model for one call. It keeps no copy on a GPU, where a change of `components_` in
        place would not reach it."""
        return self.model.on(context_of(estimator, device))
