from argparse import ArgumentParser, Namespace

import numpy as np
import pandas as pd
import pytest

from outsample.cli import init
from outsample.config.files import read_config
from outsample.config.schema import Config
from outsample.core.errors import InputError
from outsample.data.loading import load
from outsample.fitting.planning import make_plan
from outsample.report.words import what_was_read
from outsample.results.metadata import describe_plan
from outsample.study.design import design_study
from tests.data.tables import found, loaded, loaded_with_test_file, noise

TAGS = np.random.default_rng(5).choice(10**8, 60, replace=False) + 10**8


def herd(tags=TAGS, each=5):
    """Cows that were milked several times. Breed, height and weight stay the same."""
    random, cows = np.random.default_rng(0), len(tags)
    table = pd.DataFrame(
        {
            "tag": tags,
            "breed": random.choice(["Jersey", "Holstein", "Angus"], cows),
            "height": random.normal(140, 6, cows).round(1),
            "weight": random.choice(np.arange(400, 800), cows, replace=False),
        }
    )
    table = table.loc[table.index.repeat(each)].sample(frac=1, random_state=0, ignore_index=True)
    return table.assign(feed=random.normal(size=len(table)), y=random.normal(size=len(table)))


def planned(table, methods=None, **data):
    config = Config.parse({"data": {"target": "y", **data}, "methods": methods, "models": "ridge"})
    return make_plan(load(config, table), config)


def assert_grouped_by(dataset, ids):
    assert dataset.group_inferred
    assert dataset.group == ids.name
    assert list(dataset.groups) == list(pd.factorize(ids)[0])


@pytest.mark.parametrize(
    "tags",
    [TAGS, np.arange(60), [f"{tag:x}z" for tag in TAGS], [str(2**62 + i) for i in range(60)]],
    ids=["long", "numbered", "text", "too long for a float"],
)
def test_an_id_is_known_by_the_columns_that_it_fixes(tags):
    table = herd(tags)
    dataset = loaded(table)
    assert_grouped_by(dataset, table.tag)
    assert dataset.features == ["breed", "height", "weight", "feed"]
    assert dataset.findings == ()


@pytest.mark.parametrize("name", ["patient_id", "Subject", "who"])
def test_an_id_is_known_by_its_name_or_its_values(name):
    table = noise(**{name: [f"P{i:03}" for i in range(30)] * 2})
    assert_grouped_by(loaded(table), table[name])
    assert not loaded(table, group=name).group_inferred


def test_no_split_parts_an_id_and_the_first_lines_say_so():
    table = herd()
    plan = planned(table, test=0.2)
    assert "tag is an id that recurs" in what_was_read(describe_plan(plan).data)
    assert set(table.tag[plan.test.splits.first.train(0)]).isdisjoint(
        table.tag[plan.test.splits.first.tested]
    )
    tags = table.tag.to_numpy()[plan.dataset.rows]
    for train, test in plan.methods["kfold"].splits:
        assert set(tags[train]).isdisjoint(tags[test])


def test_group_false_undoes_it_and_leaves_a_finding():
    dataset = loaded(herd(), group=False)
    assert (dataset.groups, dataset.group, dataset.features[0]) == (None, None, "tag")
    assert [each.column for each in found(dataset, "repeated_id")] == ["tag"]


def test_a_named_group_or_time_comes_first():
    assert loaded(herd(), group="breed").group == "breed"
    assert loaded(herd(), time="feed").groups is None


def test_an_id_groups_the_rows_whether_it_is_dropped_or_a_feature():
    table = herd()
    assert_grouped_by(loaded(table, drop="tag"), table.tag)
    named = loaded(table, features=["tag", "feed"])
    assert_grouped_by(named, table.tag)
    assert named.features == ["tag", "feed"]


def test_a_measurement_that_stands_in_for_a_missing_id_stays_a_feature():
    table = herd().drop(columns="tag")
    dataset = loaded(table)
    assert_grouped_by(dataset, table.weight)
    assert "weight" in dataset.features


def test_a_few_slips_do_not_hide_an_id():
    table = herd()
    table.loc[:2, ["height", "weight"]] = 1
    table.loc[::3, "breed"] = None
    assert_grouped_by(loaded(table), table.tag)


NUMBERS = np.random.default_rng(6).integers(60, size=600)
NO_IDS = {
    "many levels": {"shade": [f"shade {chr(65 + n)}{n}" for n in NUMBERS]},
    "a place": {"Neighbourhood": NUMBERS, "rent": np.sin(NUMBERS * 99), "ward": NUMBERS % 7},
    "few values of many rows": {"plan": NUMBERS % 12, "a": NUMBERS % 3, "b": NUMBERS % 4},
    "a number and its functions": {"n": NUMBERS, "square": NUMBERS**2, "band": NUMBERS // 10},
    "a code and its label": {"sku": NUMBERS, "title": [f"{chr(65 + n)}{n}" for n in NUMBERS]},
    "a category with an id's name": {"tariff_id": NUMBERS % 12},
    "a placeholder": {"member_id": np.where(np.arange(600) < 400, 0, NUMBERS)},
}


@pytest.mark.parametrize("name", NO_IDS)
def test_an_ordinary_column_groups_nothing(name):
    assert loaded(noise(600, **NO_IDS[name])).groups is None


def test_copies_make_no_id_of_a_column():
    table = pd.concat([herd(each=1)] * 3)
    assert found(loaded(table), "copies_kept_together")
    assert loaded(table).group is None
    assert loaded(table.rename(columns={"tag": "cow_id"}), duplicates="apart").groups is None


def test_rows_without_an_id_stand_alone():
    table = herd()
    table["tag"] = table.tag.mask(table.tag.isin(TAGS[:20]))
    dataset = loaded(table.drop(columns="weight"))
    assert len(set(dataset.groups)) == 40 + 20 * 5
    assert "of its own" in found(dataset, "rows_without_group")[0].message


def test_of_nested_ids_the_wider_one_groups_and_a_crossed_one_is_reported():
    table = herd(each=6).sort_values("tag", ignore_index=True)
    nested = loaded(table.assign(milking_id=table.index // 2 * 7919 % 1009))
    assert_grouped_by(nested, table.tag)
    assert not found(nested, "repeated_id")
    crossed = loaded(table.assign(stall_id=table.index % 37))
    assert_grouped_by(crossed, table.tag)
    assert [each.column for each in found(crossed, "repeated_id")] == ["stall_id"]


def test_an_id_that_is_the_class_groups_nothing():
    speakers = np.arange(60) % 12
    assert loaded(noise(speaker=speakers, y=[f"voice {n}" for n in speakers])).groups is None


def test_given_splits_that_part_an_id_are_used_as_given():
    table = herd().assign(fold=np.arange(300) % 3)
    given = {"kind": "predefined", "column": "fold"}
    alone = planned(table, {"mine": given})
    beside = planned(table, {"mine": given, "cv": "kfold"})
    assert alone.whole.groups is None
    assert_grouped_by(beside.whole, table.tag)
    for plan in (alone, beside):
        assert [list(test) for _, test in plan.methods["mine"].splits][1] == [*range(1, 300, 3)]
        assert "splits of mine" in found(plan.whole, "repeated_id")[0].message


def test_given_folds_that_keep_an_id_are_grouped():
    table = herd().assign(fold=lambda t: t.tag % 3)
    dataset = loaded(table, methods={"kind": "predefined", "column": "fold"})
    assert_grouped_by(dataset, table.tag)
    assert not found(dataset, "repeated_id")


def test_a_test_file_with_known_ids_is_refused_unless_groups_are_off(tmp_path):
    table = herd()
    with pytest.raises(InputError, match=r'50 of its 50 rows have a "tag".*group: false'):
        loaded_with_test_file(tmp_path, table[:250], table[250:])
    assert found(
        loaded_with_test_file(tmp_path, table[:250], table[250:], group=False), "repeated_id"
    )
    new = table.tag.isin(TAGS[:10])
    assert loaded_with_test_file(tmp_path, table[~new], table[new]).findings == ()


@pytest.mark.parametrize(
    "method", [{"kind": "kfold", "folds": 100}, {"kind": "holdout", "test_size": 100}]
)
def test_an_error_about_too_few_groups_says_where_they_come_from(method):
    with pytest.raises(InputError, match=r'"tag" is an id that recurs; data\.group: false'):
        planned(herd(), method)


def test_a_study_samples_whole_ids():
    table, config = herd(), Config.parse({"data": {"target": "y"}})
    rows = design_study(load(config, table), config).first.dataset.rows
    assert set(table.tag[rows].value_counts()) == {5}


@pytest.mark.parametrize(("flags", "group"), [([], "tag"), (["--group", "false"], None)])
def test_the_config_from_init_and_the_stored_one_group_alike(
    tmp_path, monkeypatch, capsys, flags, group
):
    monkeypatch.chdir(tmp_path)
    herd().to_csv("herd.csv", index=False)
    parser = ArgumentParser()
    init.add_arguments(parser)
    init.run(parser.parse_args(["herd.csv", "--target", "y", *flags], Namespace(store=None)))
    (tmp_path / "herd.yaml").write_text(capsys.readouterr().out, encoding="utf-8")
    config = read_config(tmp_path / "herd.yaml")
    dataset = load(config)
    stored = describe_plan(make_plan(dataset, config)).config
    assert dataset.group == load(Config.parse({"data": stored["data"]})).group == group
