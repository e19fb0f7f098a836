import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.preprocessing import OneHotEncoder

from goodfit import InputError
from goodfit.core.encoding import TableEncoder


def encoded(train, new=None):
    encoder = clone(TableEncoder()).set_output(transform="pandas").fit(pd.DataFrame(train))
    return encoder.transform(pd.DataFrame(train if new is None else new))


def test_flags_agree_with_scikit_learn(shop):
    reference = OneHotEncoder(sparse_output=False).fit(shop[["city"]])
    names = [f"city={city}" for city in reference.categories_[0]]
    np.testing.assert_array_equal(encoded(shop)[names], reference.transform(shop[["city"]]))


def test_gaps_take_the_training_mean():
    result = encoded({"a": [1, None, 3], "b": [1, 2, 6]}, {"b": [None, 9], "a": [100, None]})
    assert result.to_dict("list") == {"a": [100, 2], "b": [3, 9], "a is missing": [0, 1]}


def test_unseen_values_raise_no_flag():
    result = encoded({"a": ["x", "y", None] * 2}, {"a": ["new", None, "y"]})
    assert result.to_dict("list") == {"a is missing": [0, 1, 0], "a=x": [0, 0, 0], "a=y": [0, 0, 1]}


def test_dates():
    moments = pd.to_datetime(["2024-02-29 06:00", "1969-12-31 18:00"])
    result = encoded({"at": moments})
    assert result["at"].tolist() == [19782.25, -0.25]
    assert result["at weekday"].tolist() == moments.day_of_week.tolist()
    assert result["at hour"].tolist() == [6, 18]


def test_every_type_with_gaps_is_finite_and_untouched(shop):
    frame = shop.convert_dtypes().assign(
        grade=pd.Categorical([1, 2] * 20),
        wait=pd.to_timedelta(range(40), "s"),
        zoned=shop.day.dt.tz_localize("Asia/Tokyo"),
        boxed=shop.member.astype(object),
        void=np.nan,
        nothing=None,
    )
    frame = frame.reindex(range(45))
    before = frame.copy()
    encoder = TableEncoder().fit(frame)
    for rows in frame, frame[40:]:
        matrix = encoder.transform(rows)
        assert np.isfinite(matrix).all()
        assert matrix.shape == (len(rows), len(set(encoder.get_feature_names_out())))
    assert_frame_equal(frame, before)


def test_many_values_stay_narrow_and_ordered():
    result = encoded({"id": [f"c{n:06}" for n in range(100_000)] * 2})
    assert result.shape[1] == 1
    assert result["id alphabetically"][:100_000].is_monotonic_increasing
    assert result["id alphabetically"].nunique() > 900


def test_prose_gets_flags_for_words():
    reviews = [f"a {'fine' if n % 2 else 'poor'} meal on day{n}" for n in range(100)]
    result = encoded({"review": reviews}, {"review": ["Fine soup", "poor soup"]})
    assert result["review has fine"].tolist() == [1, 0]


def test_row_order_does_not_matter(shop):
    assert_frame_equal(encoded(shop[::-1], shop), encoded(shop))


def test_errors_name_the_column(shop):
    with pytest.raises(InputError, match="'price' holds an infinite"):
        encoded(shop.assign(price=np.inf))
    with pytest.raises(InputError, match="lacks the column 'zip'"):
        encoded(shop, shop.drop(columns="zip"))


@pytest.mark.parametrize(("others", "flagged"), [(5, True), (15_000, False)])
def test_a_value_in_two_of_many_rows_has_a_flag_only_among_few_values(others, flagged):
    texts = ["rare"] * 2 + ["usual"] * 15_000 + [f"v{row % others}" for row in range(15_000)]
    names = TableEncoder().fit(pd.DataFrame({"t": texts})).get_feature_names_out()
    assert "t=usual" in names
    assert ("t=rare" in names) == flagged
