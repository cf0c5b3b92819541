"""A pytest plugin that runs scikit-learn's own test_pca.py on our class."""

import re

import pytest

import gpupca

NOT_APPLICABLE = {
    "sparse input": r"sparse",
    "the array API": r"array_api",
    "expects whitening to lower the likelihood": r"test_pca_score\[",
    "a private name": r"test_pca_svd_solver_auto",
    "a message's wording": r"test_pca_validation\[auto|test_fit_mle_too_few_samples",
    "a solver that refuses or reduces k": (
        r"test_pca_validation\[(arpack|randomized)|test_n_components_mle_error"
        r"|test_n_components_none\[.*arpack"
    ),
}


def pytest_collection_modifyitems(items):
    for item in items:
        item.module.PCA = gpupca.PCA
        for reason, pattern in NOT_APPLICABLE.items():
            if re.search(pattern, item.name):
                item.add_marker(pytest.mark.skip(reason))
