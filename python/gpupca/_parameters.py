"""Checks estimators' parameters. scikit-learn's own way to do so is private."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np


class InvalidParameterError(ValueError, TypeError):
    """It has the name and the bases of scikit-learn's."""


class Rule(NamedTuple):
    """Some values that a parameter may have. `a | b` allows those of both."""

    words: str
    allows: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(f"{self.words} or {other.words}", lambda x: self.allows(x) or other.allows(x))


def integer(least: float, most: float = math.inf) -> Rule:
    words = f"an int of at least {least}" if most == math.inf else f"an int from {least} to {most}"
    return Rule(words, lambda x: isinstance(x, int | np.integer) and bool(least <= x <= most))


def one_of(*names: str) -> Rule:
    words = " or ".join(map(repr, names))
    return Rule(words, lambda x: isinstance(x, str) and x in names)


def is_number(x: Any) -> bool:
    return type(x) is float or isinstance(x, Real)  # the second test is slow


NONE = Rule("None", lambda x: x is None)
BOOLEAN = Rule("a bool", lambda x: isinstance(x, bool | np.bool_))
FRACTION = Rule("a float between 0 and 1", lambda x: is_number(x) and 0 < x < 1)
DISTANCE = Rule("a float of at least 0", lambda x: is_number(x) and x >= 0)
TOLERANCE = Rule("a finite float of at least 0", lambda x: is_number(x) and 0 <= x < math.inf)
BACKEND = one_of("auto", "cpu", "cuda")
SEED = (
    NONE
    | integer(0, 2**32 - 1)
    | Rule("a RandomState", lambda x: isinstance(x, np.random.RandomState))
)
# Where and how an estimator computes.
RESOURCES = {
    "backend": BACKEND,
    "n_threads": NONE | integer(1, 2**16),
    "memory_limit": NONE | integer(1, 2**62),
    "progress": BOOLEAN | Rule("a callable", callable),
}
# scikit-learn's settings of its randomized solver, which are accepted and not used.
UNUSED = {
    "n_oversamples": integer(1),
    "power_iteration_normalizer": one_of("auto", "QR", "LU", "none"),
}


def check_parameters(estimator: Any, rules: dict[str, Rule]) -> None:
    given = vars(estimator)
    for name, rule in rules.items():
        if name in given and not rule.allows(given[name]):
            raise InvalidParameterError(
                f"The {name!r} parameter of {type(estimator).__name__} must be {rule.words}. "
                f"Got {given[name]!r} instead."
            )
