"""What each column is for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from outsample.config.schema import Config
from outsample.core.errors import InputError
from outsample.data.columns import Column
from outsample.data.dataset import ColumnUse, Role
from outsample.data.identifiers import Unusable
from outsample.data.names import Names, quoted
from outsample.data.table import RawTable


@dataclass(frozen=True)
class Roles:
    """The config's column names, spelled as in the table."""

    target: str
    group: str | None
    time: str | None
    folds: dict[str, str]  # by the name in the config
    features: tuple[str, ...]  # named by the user, so they are used whatever they hold
    candidates: tuple[str, ...]  # the features, or else every column that has no other role
    drop: frozenset[str]
    categorical: frozenset[str]
    weight: str | None = None
    predictions: tuple[str, ...] = ()  # the columns that are models of their own

    @property
    def panel(self) -> str | None:
        """The group, if it is followed through time. Its rows are then on both sides of a split."""
        return self.group if self.time not in (None, self.group) else None

    @property
    def special(self) -> dict[str, Role]:
        roles: dict[str | None, Role] = dict.fromkeys(self.folds.values(), "folds")
        roles |= dict.fromkeys(self.predictions, "predictions")
        roles |= {
            self.weight: "weight",
            self.group: "group",
            self.time: "time",
            self.target: "target",
        }
        return {name: role for name, role in roles.items() if name is not None}

    def grouped_by(self, group: str, stays_feature: bool) -> "Roles":
        if stays_feature:
            return replace(self, group=group)
        candidates = tuple(name for name in self.candidates if name != group)
        return replace(self, group=group, candidates=candidates)


def find_roles(table: RawTable, config: Config) -> Roles:
    data, names = config.data, Names(table.columns)
    target = names.find(data.target, "data.target")
    group = names.find(data.group, "data.group") if isinstance(data.group, str) else None
    time = None if data.time is None else names.find(data.time, "data.time")
    weight = None if data.weight is None else names.find(data.weight, "data.weight")
    predictions = tuple(
        names.find(column, f"models.{name}.column")
        for name, column in config.predicted_columns.items()
    )
    folds = {
        column: names.find(column, f"methods.{name}.column")
        for name, method in config.methods.items()
        if (column := getattr(method, "column", None)) is not None
    }
    drop = frozenset(names.find(name, "data.drop") for name in data.drop)
    named = dict.fromkeys(names.find(name, "data.features") for name in data.features)
    for setting, given in (
        ("features", named),
        ("drop", drop),
        ("group", [group]),
        ("time", [time]),
        ("weight", [weight]),
    ):
        if target in given:
            raise InputError(f'data.{setting}: "{target}" is the target. Remove it from there.')
    if target in (*predictions, *(names.find(name, "by") for name in config.by if names.has(name))):
        raise InputError(
            f'"{target}" is the target, so neither `by` nor a model\'s column can name it.'
        )
    if both := drop.intersection(named):
        raise InputError(f"data.drop: {quoted(sorted(both))} is in data.features too. Keep one.")
    taken = {target, time, weight, *predictions, *folds.values(), *drop}
    if time is None:
        taken.add(group)  # a model is never tested on a group that it has seen
    candidates = tuple(named or (name for name in table.columns if name not in taken))
    categorical = frozenset(names.find(name, "data.categorical") for name in data.categorical)
    return Roles(
        target, group, time, folds, tuple(named), candidates, drop, categorical, weight, predictions
    )


def columns_left_out(roles: Roles, unusable: Mapping[str, Unusable]) -> dict[str, Unusable]:
    if roles.features:
        return {}
    left_out = {name: unusable[name] for name in roles.candidates if name in unusable}
    if roles.panel in left_out and left_out[roles.panel] not in (Unusable.EMPTY, Unusable.CONSTANT):
        del left_out[roles.panel]
    return left_out


def choose_features(roles: Roles, unusable: Mapping[str, Unusable]) -> list[str]:
    if roles.features:
        return list(roles.features)
    usable = [name for name in roles.candidates if name not in unusable]
    if roles.time is not None and usable in ([], [roles.panel]):
        return [*usable, roles.time]
    if usable:
        return usable
    reasons = "".join(
        f'"{name}" is left out, as {why}. ' for name, why in list(unusable.items())[:3]
    )
    if roles.group is not None:
        reasons += f'"{roles.group}" groups the rows. '
    raise InputError(
        f"no column is left to predict from. {reasons}Add columns, or name some in data.features."
    )


def column_uses(
    columns: Mapping[str, Column],
    roles: Roles,
    features: list[str],
    unusable: Mapping[str, Unusable],
) -> tuple[ColumnUse, ...]:
    special, used, uses = roles.special, set(features), []
    for name, column in columns.items():
        role = special.get(name, "feature" if name in used else "left out")
        if name in unusable:
            reason = str(unusable[name])
        elif role == "left out":
            reason = "it is in data.drop" if name in roles.drop else "it is not in data.features"
        elif role in ("group", "time", "folds", "weight", "predictions"):
            reason = "also a feature" if name in used else "no feature"
        else:
            reason = ""
        kind = "text" if unusable.get(name) is Unusable.TEXT else column.kind
        uses.append(ColumnUse(name, kind, role, column.missing, column.distinct, reason))
    return tuple(uses)
