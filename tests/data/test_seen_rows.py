import numpy as np
import pandas as pd

from outsample.data.seen_rows import SeenRows
from tests.weeks import plan_for, rows

REGISTERS = {"tracking": {"register": "m"}, "models": "baseline"}


def new_rows(before, now, tmp_path, **data):
    old, later = (plan_for(each, data, **REGISTERS).whole for each in (before, now))
    SeenRows.of(old, old.features).save(tmp_path / "seen.npz")
    return list(np.flatnonzero(SeenRows.load(tmp_path / "seen.npz").new(later)))


def test_another_export_of_the_same_rows_holds_nothing_new(tmp_path):
    again = rows(60).iloc[::-1].rename(columns={"a": "A"}).assign(more=np.arange(60) % 3)
    again = again.assign(plan=again["plan"].str.upper(), b=again["b"] * (1 + 1e-14))
    assert new_rows(rows(50), again, tmp_path) == list(range(10))


def test_copies_beyond_the_remembered_count_are_new_in_any_order(tmp_path):
    def coarse(*counts):
        kinds = pd.DataFrame({"plan": ["a", "a", "b", "b"], "y": ["no", "yes", "no", "yes"]})
        return kinds.loc[kinds.index.repeat(counts)]

    assert new_rows(coarse(3, 3, 3, 3), coarse(3, 5, 4, 3), tmp_path) == [6, 7, 11]
    # Rows of plan a have gone, so which of the rest are new could depend on their targets.
    assert new_rows(coarse(3, 3, 3, 3), coarse(2, 5, 4, 3), tmp_path) == [10]


def test_a_row_whose_target_was_corrected_is_not_new(tmp_path):
    now = rows(52)
    now.loc[0, "y"] = {"yes": "no", "no": "yes"}[now.loc[0, "y"]]
    assert new_rows(rows(50), now, tmp_path) == [50, 51]


def test_a_further_row_of_a_known_group_is_new_only_in_time(tmp_path):
    table = rows(60).assign(who=np.arange(60) // 4, day=np.arange(60))
    assert new_rows(table[:50], table, tmp_path, group="who", drop="day") == list(range(52, 60))
    assert new_rows(table[:50], table, tmp_path, group="who", time="day") == list(range(50, 60))


def test_the_hashes_stay_as_registered_models_hold_them():
    """If these change, every row would seem new to the models that have been registered."""
    day = pd.to_datetime(["2024-01-01", None])
    table = pd.DataFrame({"n": [0.1, np.nan], "c": ["x", "7"], "d": day, "y": ["no", "yes"]})
    dataset = plan_for(table, {"features": ["n", "c", "d"]}, models="baseline").whole
    seen = SeenRows.of(dataset, dataset.features)
    assert [seen.inputs.tolist(), seen.outcomes.tolist()] == [
        [41638454667271, 45367204154401],
        [47034994945742, 181575480396547],
    ]
