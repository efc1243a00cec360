"""Set up a process of this package. Call it before NumPy is imported."""

import os


def prepare_numpy() -> None:
    """Use one BLAS thread, since the matrices are small, and leave NaN to the explicit checks."""
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    import numpy as np

    np.seterr(all="ignore")
