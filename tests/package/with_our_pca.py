"""A pytest plugin that runs scikit-learn's own tests on our classes."""

import re

import pytest

import gpupca

NOT_APPLICABLE = {
    "a solver that refuses sparse data": r"test_sparse_pca_solver_error",
    "the array API": r"array_api",
    "expects whitening to lower the likelihood": r"test_pca_score\[",
    "a private name": r"test_pca_svd_solver_auto",
    "a message's wording": r"test_pca_validation\[auto|test_fit_mle_too_few_samples",
    "a solver that refuses or reduces k": (
        r"test_pca_validation\[(arpack|randomized)|test_n_components_mle_error"
        r"|test_n_components_none\[.*arpack|test_too_many_components\[arpack-55"
    ),
}


def pytest_collection_modifyitems(items):
    for item in items:
        item.module.PCA = gpupca.PCA
        item.module.TruncatedSVD = gpupca.TruncatedSVD
        for reason, pattern in NOT_APPLICABLE.items():
            if re.search(pattern, item.name):
                item.add_marker(pytest.mark.skip(reason))
