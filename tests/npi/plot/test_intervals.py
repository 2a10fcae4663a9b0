import pandas as pd

from impprob import above, npi


def test_the_axis_has_the_name_of_the_column_as_text():
    model = npi.RealValued(pd.Series([1, 2], name="$ per $"))
    assert model == npi.RealValued([1, 2])
    assert npi.plot.intervals(model, above(1)).get_xlabel() == r"\$ per \$"
    assert npi.plot.intervals(npi.RealValued([1, 2]), above(1)).get_xlabel() == ""
