"""With `tracking.promote`, the model under the alias joins the run."""

from dataclasses import dataclass, field
from pathlib import Path

from outsample.api import model_loader
from outsample.config.model import ModelConfig
from outsample.config.schema import Config
from outsample.core.errors import InputError
from outsample.data.dataset import Dataset
from outsample.data.digest import digest
from outsample.fitting.plan import Plan
from outsample.fitting.planning import default_models, make_plan
from outsample.results.gate import Gate, gate_of
from outsample.results.metadata import RunMetadata
from outsample.tracking.location import locate


@dataclass(frozen=True)
class Lineup:
    config: Config  # with the incumbent among its models, if there is one
    store: str | Path | None
    rival: str | None = None  # the incumbent's name in this run
    version: str | None = None  # and its number in the registry
    absent: frozenset[str] = frozenset()  # the config's names for it, until there is one
    pinned: dict[str, str] = field(default_factory=dict)

    def plan(self, dataset: Dataset) -> Plan:
        tracking = self.config.tracking
        load = model_loader(self.store, tracking.uri, self.pinned)
        try:
            return make_plan(dataset, self.config, load)
        except InputError as error:
            if not (self.rival and str(error).startswith(f"models.{self.rival}: ")):
                raise
            raise InputError(
                f"{str(error).rstrip('.')}. To replace that version without a comparison, remove "
                f"the alias {tracking.promote} from {tracking.register_as} in MLflow."
            ) from None

    def gate(self, about: RunMetadata) -> Gate | None:
        return gate_of(self.config, about, self.absent)


def line_up(config: Config, dataset: Dataset, store: str | Path | None, tracked: bool) -> Lineup:
    """A run that is not `tracked` promotes nothing, so it takes the incumbent only by name."""
    name, alias = config.tracking.register_as, config.tracking.promote
    if not (name and alias):
        return Lineup(config, store)
    uri, models = f"models:/{name}@{alias}", config.models or default_models(dataset)
    named = [
        each
        for each, model in models.items()
        if isinstance(model.frozen, str) and model.frozen == uri
    ]
    # The gate may name it by its alias.
    rival = next(iter(named), alias if alias not in models else f"{alias} (deployed)")
    wanted = tracked or named or (config.gate and config.gate.beats == rival)
    version = _incumbent(config, dataset, store, name, alias) if wanted else None
    if version is None:
        others = {each: model for each, model in models.items() if each not in named}
        reference = None if config.reference in (rival, *named) else config.reference
        config = config.model_copy(update={"models": others, "reference": reference})
        return Lineup(config, store, absent=frozenset([rival, *named]))
    models = {**models, rival: models.get(rival) or ModelConfig(frozen=uri)}
    config = config.model_copy(update={"models": models, "reference": config.reference or rival})
    return Lineup(config, store, rival, version, pinned={uri: f"models:/{name}/{version}"})


def _incumbent(
    config: Config, dataset: Dataset, store: str | Path | None, name: str, alias: str
) -> str | None:
    from outsample.tracking.promotion import incumbent
    from outsample.tracking.store import open_store

    location = locate(store, config.tracking.uri)
    if location.file and not location.file.exists():
        return None
    return incumbent(open_store(location), name, alias, digest(dataset))
