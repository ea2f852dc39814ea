"""Hashed features as a sparse matrix, for the linear models that store only the hashes they know."""

import numpy as np
import scipy.sparse

from tsheg.text.arrays import places_in_sorted


def feature_matrix(hashes: np.ndarray, starts: np.ndarray, features: np.ndarray) -> scipy.sparse.csr_array:
    """Row i has 1 for each of the sorted `features` that is among `hashes[starts[i] : starts[i + 1]]`."""
    columns = places_in_sorted(hashes, features)
    is_known = features[columns] == hashes
    return scipy.sparse.csr_array((is_known * 1.0, columns, starts), (len(starts) - 1, len(features)))
