"""The same trials as an array, a data frame with its columns in another order, and a sparse matrix."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import pkcore

ORDER = np.random.default_rng(0).permutation(180)
FORMS = {
    "pk": lambda x: x,
    "pandas": lambda x: pd.DataFrame(x[:, ORDER], columns=ORDER),
    "polars": lambda x: pl.DataFrame({str(i): x[:, i] for i in ORDER}),
    "sparse": sparse.csr_array,
}


@pytest.mark.parametrize("form", FORMS)
def test_tables(timed, form):
    x = np.random.default_rng(0).random((20_000, 180))
    table, model = FORMS[form](x), pkcore.Model("grid:rows=10,cols=10", "hedge:eta=1")
    timed("Hedge from tables, beside an array", form, lambda: model.learn_many(loss=table), x.size, "number")
