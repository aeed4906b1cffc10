"""The sentences, nouns and groups that reports and figures share."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pages import HOURS, children, evenings
from scipy.stats import spearmanr

import eigencurve as ec
from eigencurve.data import Domain
from eigencurve.data.groupings import Grouping
from eigencurve.data.wording import noun_of
from eigencurve.model.associations import associations, covariates_of, mode_associations
from eigencurve.model.sentences import mode_sentence, shape_words

AGE = np.linspace(0, 20, 201)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (np.ones(201), "higher at all ages"),
        (-1 - AGE, "lower at all ages, most at age 20"),
        (13 - AGE, "higher before age 13 and lower after"),
        ((AGE - 5) * (15 - AGE), "higher from age 5 to 15, and lower before and after"),
        (np.maximum(1 - np.abs(AGE - 8) / 2.6, 0), "higher from age 6 to 10, most at age 8"),
        (AGE == 3, "higher at age 3, with little change elsewhere"),
        (
            np.sin(np.pi * AGE / 5),
            "higher at first, lower from age 5 to 10, higher from age 10 to 15",
        ),
        (np.sin(2 * AGE), "up and down in turn"),
    ],
)
def test_a_shape_in_words(change, words):
    for order in (slice(None), slice(None, None, -1)):
        domain = Domain.of((ec.Axis.of(AGE[order], "age (years)"),), "height (cm)")
        assert shape_words(domain, 1e-160 * change[order]).startswith(f"height is {words}")


def test_places_are_written_as_their_axis_is():
    rise = np.tanh(np.arange(24) - 18.9)
    assert "before 19:00 and" in shape_words(Domain.of((ec.Axis.of(HOURS),)), rise)
    dates = [datetime.date(2024, 1, 1) + datetime.timedelta(7 * week) for week in range(24)]
    assert "before 2024-05-12 and" in shape_words(Domain.of((ec.Axis.of(dates),)), rise)
    waves = ec.Axis.of(850 + 10 * np.arange(24), "wavelength (nm)")
    assert "before 1039 nm and" in shape_words(Domain.of((waves,)), rise)


def test_a_tables_sentence_goes_by_standard_deviations():
    generator = np.random.default_rng(0)
    wealth, noise = generator.normal(size=300), generator.normal(size=(3, 300))
    table = {
        "people": 1e9 * noise[0],
        "income": wealth + noise[1] / 9,
        "deaths": noise[2] - 4 * wealth,
    }
    assert mode_sentence(ec.pca(table, 1, scale=True), 0) in (
        "With a high score, income is higher, but deaths is lower.",
        "With a high score, deaths is higher, but income is lower.",
    )


def test_covariates_are_named_by_rank_correlation_and_seldom_by_chance():
    generator = np.random.default_rng(0)
    scores = generator.normal(size=60)
    dose = np.exp(-scores + generator.normal(size=60))
    dose[:5] = np.nan
    (found,) = associations(scores, [Grouping.of("dose", dose)])
    expected = spearmanr(scores[5:], dose[5:]).statistic
    assert found.words == f"fall with dose (rank correlation {expected:.2f})"

    # Ten subjects have six curves each, and covariates that have nothing to do with them.
    person, named = np.arange(60) // 6, 0
    for _ in range(200):
        meta = {"age": generator.normal(size=10)[person], "arm": person % 2}
        roster = ec.Curves(np.eye(60), meta=meta, subjects=person).roster
        scores = generator.normal(size=(10, 1))[person] + generator.normal(0, 0.3, (60, 1))
        named += bool(mode_associations(roster, scores, covariates_of(roster), person[:0])[0])
    assert named <= 6


@pytest.mark.parametrize(
    "levels",
    [
        ["Monday", "Tuesday", "Friday", "Sunday"],
        ["Jan", "Feb", "Apr", "Dec"],
        ["week 2", "week 10", "week 100", "(missing)"],
        ["-10", "-2", "3", "20"],
        ["low", "medium", "high"],
    ],
)
def test_groups_are_in_their_own_order(levels):
    cells = np.array([None if level == "(missing)" else level for level in levels[::-1]])
    assert Grouping.of("x", cells).levels == tuple(levels)


def test_a_category_keeps_its_order_and_rare_labels_are_counted():
    arms = pd.Series(pd.Categorical(["b", "placebo", "a"], ["placebo", "b", "a"]))
    assert Grouping.of("arm", arms).levels == ("placebo", "b", "a")
    assert Grouping.of("site", [f"s{n}" for n in range(30)]).levels[-1] == "19 others"


@given(
    st.lists(st.one_of(st.none(), st.sampled_from(["a", "a 2", "", "_b", "7", "May"])), min_size=1)
)
def test_each_curve_keeps_its_label(cells):
    found = Grouping.of("x", np.array(cells, object))
    assert [found.levels[code] for code in found.values] == [c or "(missing)" for c in cells]


def test_rows_are_called_what_they_are():
    values = np.zeros((4, 8, 8))
    repeats = pd.Series(["a", "a", "b", "b"], name="patient")
    nouns = {
        "child": children(),
        "day": evenings(),
        "image": ec.Curves(values),
        "patient": ec.SparseCurves(repeats.rename("patient_id"), range(4), range(4)),
        "curve": ec.Curves(values[:, 0], ids=repeats),
    }
    for noun, sample in nouns.items():
        domain = sample.domain() if isinstance(sample, ec.Curves) else children().domain()
        assert noun_of(sample, domain) == noun
