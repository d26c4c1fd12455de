import numpy as np
import pytest

from outsample import InputError
from outsample.splits.derived import halves, inner_folds
from outsample.splits.layout import Layout
from outsample.splits.methods import parse_method

RANDOM = ["holdout", "subsample", "kfold", "loo", {"kind": "bootstrap", "repeats": 20}]


def random_layout(seed, grouped):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(40, 150))
    classify = bool(seed % 3)
    y = rng.choice(3, n, p=[0.6, 0.3, 0.1]) if classify else rng.normal(size=n)
    return Layout(y, classify, rng.integers(25, size=n) * 7 if grouped else None)


def split(definition, layout, seed=0):
    return parse_method(definition).split(layout, seed)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("definition", RANDOM, ids=str)
def test_held_out_rows_and_their_groups_are_never_trained_on(definition, grouped):
    for seed in range(12):
        layout = random_layout(seed, grouped)
        for train, test in split(definition, layout, seed):
            assert not set(layout.unit[train]) & set(layout.unit[test])
            assert set(train) | set(test) == set(range(layout.n))
            assert len(set(test)) == len(test)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    "definition", ["loo", "kfold", {"kind": "kfold", "stratify": True}], ids=str
)
def test_each_repeat_of_a_partition_tests_every_row_once(definition, grouped):
    for seed in range(12):
        layout = random_layout(seed, grouped)
        splits = split(definition, layout, seed)
        for repeat in range(splits.repeats):
            block = splits.draw(repeat)
            assert sorted(block.tested) == list(range(layout.n))
            units = [len(set(layout.unit[block.test(i)])) for i in range(len(block))]
            assert max(units) - min(units) <= 1
        assert len(splits) == (layout.units if definition == "loo" else 50)


@pytest.mark.parametrize(("size", "expected"), [(1 / 3, 34), (0.25, 25), (0.001, 1), (7, 7)])
def test_a_hold_out_has_the_size_asked_for(size, expected):
    layout = Layout(np.arange(100) % 3, True)
    for _, test in split({"kind": "subsample", "test_size": size}, layout):
        assert len(test) == expected


@pytest.mark.parametrize("kind", ["holdout", "subsample", "kfold"])
def test_classes_are_stratified_by_default(kind):
    for seed in (1, 2, 4, 5, 7, 8):
        layout = random_layout(seed, False)
        share = 0.1 if kind == "kfold" else np.ceil(layout.n / 3) / layout.n
        for _, test in split(kind, layout, seed):
            counts = np.bincount(layout.y[test], minlength=3)
            assert np.abs(counts - share * np.bincount(layout.y, minlength=3)).max() < 1


def test_groups_of_a_rare_class_are_spread_over_the_folds():
    groups = np.arange(200) // 4
    y = ((groups < 5) & (np.arange(200) % 2 == 0)).astype(int)
    for _, test in split({"kind": "kfold", "folds": 5}, Layout(y, True, groups)):
        assert y[test].sum() == 2


def test_a_numeric_target_is_stratified_by_quantiles_on_request():
    y = np.random.default_rng(0).lognormal(size=100)
    decile = np.argsort(np.argsort(y)) // 10
    for _, test in split({"kind": "kfold", "stratify": True}, Layout(y, False)):
        assert sorted(decile[test]) == list(range(10))


def test_the_bootstrap_draws_n_rows_and_leaves_out_the_known_share():
    rounds = list(split("bootstrap", Layout(np.zeros(200), False)))
    assert [len(train) for train, _ in rounds] == [200] * 200
    left_out = np.mean([len(test) for _, test in rounds]) / 200
    assert left_out == pytest.approx((1 - 1 / 200) ** 200, abs=0.006)


def test_the_bootstrap_draws_whole_groups():
    layout = random_layout(1, True)
    for train, _ in split("bootstrap", layout):
        copies = np.bincount(train, minlength=layout.n)
        per_group = [set(copies[layout.unit == unit]) for unit in range(layout.units)]
        assert all(len(each) == 1 for each in per_group)
        assert sum(each.pop() for each in per_group) == layout.units


def test_a_stratified_bootstrap_keeps_the_class_counts():
    layout = random_layout(1, False)
    for train, _ in split({"kind": "bootstrap", "stratify": True}, layout):
        assert (np.bincount(layout.y[train]) == np.bincount(layout.y)).all()


def test_apparent_trains_and_tests_on_all_rows():
    ((train, test),) = split("apparent", Layout(np.zeros(5), False))
    assert list(train) == list(test) == [0, 1, 2, 3, 4]


def test_folds_shrink_only_when_no_number_was_given():
    layout = Layout(np.arange(30.0), False, np.arange(30) % 6)
    assert split("kfold", layout).resolved == {"folds": 6, "repeats": 1, "stratify": False}
    with pytest.raises(InputError, match="7 folds need as many groups, and there are 6"):
        split({"kind": "kfold", "folds": 7}, layout)


def test_a_long_table_gets_one_repeat():
    assert len(split("kfold", Layout(np.zeros(10_001), False))) == 10


@pytest.mark.parametrize("definition", ["holdout", "subsample", "kfold", "bootstrap"])
def test_the_seed_decides_the_splits_and_their_fingerprint(definition):
    layout = random_layout(1, False)
    first, again, other = (split(definition, layout, seed) for seed in (3, 3, 4))
    assert first.fingerprint == again.fingerprint != other.fingerprint
    assert [list(test) for _, test in first] == [list(test) for _, test in again]
    assert len({tuple(test) for _, test in first}) == len(first)


def test_any_stretch_of_splits_can_be_drawn_alone():
    splits = split("kfold", random_layout(1, True))
    block = splits.block(7, 33)
    for i, (train, test) in enumerate(list(splits)[7:33]):
        assert list(block.test(i)) == list(test)
        assert list(block.train(i)) == list(train)


@pytest.mark.parametrize("grouped", [False, True])
def test_inner_folds_keep_copies_and_groups_together(grouped):
    layout = random_layout(2, grouped)
    for train, _ in split({"kind": "bootstrap", "repeats": 10}, layout):
        inner = inner_folds(layout.take(train), 0).within(train, layout.n)
        assert len(inner) == 5
        assert sorted(inner.tested) == sorted(train)
        for i in range(5):
            assert not set(layout.unit[inner.train(i)]) & set(layout.unit[inner.test(i)])


def test_conservative_z_samples_within_disjoint_halves_at_the_full_test_size():
    layout = Layout(np.arange(100) % 2, True)
    extra = halves(layout, split("kfold", layout), True, 0)
    assert (extra.repeats, len(extra)) == (10, 300)
    for repeat in range(10):
        block = extra.draw(repeat)
        assert set(block.test_sizes) == {10}
        used = [frozenset([*block.train(i), *block.test(i)]) for i in range(30)]
        assert set(used[:15]) == {used[0]}
        assert set(used[15:]) == {frozenset(range(100)) - used[0]}
