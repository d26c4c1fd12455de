"""A method and its splits, as plain values that can be stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from outsample.splits.design import TRAITS, Design, Traits


@dataclass(frozen=True)
class MethodSummary:
    kind: str
    design: Design
    params: dict[str, Any]  # every option, defaults filled in
    splits: int
    repeats: int
    fingerprint: str

    @property
    def traits(self) -> Traits:
        return TRAITS[self.design]

    @property
    def ranks(self) -> bool:
        """Whether models may be chosen by it. The test set has no say in the choice."""
        return self.traits.holds_out and self.kind != "test"


def ranking_method(methods: Mapping[str, MethodSummary]) -> str | None:
    """The first method that holds rows out."""
    return next((name for name, method in methods.items() if method.ranks), None)
