"""A method's splits. To save memory, each repeat is drawn again whenever it is needed."""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from outsample.core.arrays import Ints
from outsample.splits.block import SplitBlock
from outsample.splits.design import TRAITS, Design, Traits

if TYPE_CHECKING:
    import pandas as pd


AUTO = "auto"


def partition_design(folds: int, units: int) -> Design:
    return "loo" if folds == units else "folds"


@dataclass(frozen=True, eq=False)
class Splits:
    design: Design
    starts: Ints  # the number of each repeat's first split, then the number of splits
    draw: Callable[[int], SplitBlock]  # the splits of one repeat
    resolved: dict[str, Any] = field(default_factory=dict)  # options that the table decided
    seeded: bool = False

    @classmethod
    def drawn(
        cls,
        design: Design,
        draw: Callable[[np.random.Generator], SplitBlock],
        key: tuple[int, str],
        *,
        repeats: int,
        each: int = 1,
        resolved: dict[str, Any] | None = None,
    ) -> "Splits":
        """Random splits, `each` to a repeat, that follow from (seed, kind of method, repeat)."""
        seed, kind = key[0], zlib.crc32(key[1].encode())
        return cls(
            design,
            np.arange(repeats + 1) * each,
            lambda repeat: draw(np.random.default_rng([seed, kind, repeat])),
            resolved or {},
            seeded=True,
        )

    @classmethod
    def fixed(cls, design: Design, repeats: Sequence[SplitBlock], /, **resolved: Any) -> "Splits":
        return cls(design, np.cumsum([0, *map(len, repeats)]), repeats.__getitem__, resolved)

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __iter__(self) -> Iterator[tuple[Ints, Ints]]:
        """(train, test) pairs, as scikit-learn's `cv` takes them."""
        for repeat in range(self.repeats):
            block = self.draw(repeat)
            yield from ((block.train(i), block.test(i)) for i in range(len(block)))

    @property
    def traits(self) -> Traits:
        return TRAITS[self.design]

    @property
    def stops_early(self) -> bool:
        """Whether each model gets only as many of the repeats as it needs."""
        return self.resolved.get("repeats") == AUTO

    def head(self, repeats: int) -> "Splits":
        """The first few repeats."""
        return replace(self, starts=self.starts[: repeats + 1])

    @property
    def repeats(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def repeat(self) -> Ints:
        """Each split's repeat."""
        return np.repeat(np.arange(self.repeats), np.diff(self.starts))

    @cached_property
    def first(self) -> SplitBlock:
        """The first repeat, which stands for all when work is sized up."""
        return self.draw(0)

    def _repeat(self, number: int) -> SplitBlock:
        return self.draw(number) if number else self.first

    def block(self, start: int, stop: int) -> SplitBlock:
        return SplitBlock.join(
            self._repeat(r).cut(max(start - self.starts[r], 0), stop - self.starts[r])
            for r in range(self.repeat[start], self.repeat[stop - 1] + 1)
        )

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal splits. Of seeded splits, the first and last repeats witness the rest."""
        digest = hashlib.sha256(self.starts.astype("<i8").tobytes())
        for repeat in (0, self.repeats - 1) if self.seeded else range(self.repeats):
            block = self._repeat(repeat)
            for part in (np.array(block.n), block.bounds, block.tested, *(block.trains or ())):
                digest.update(part.astype("<i8").tobytes())
        return digest.hexdigest()[:16]

    def to_frame(self, rows: Ints) -> "pd.DataFrame":
        """The contents of a splits file. `rows` numbers the dataset's rows in its table."""
        import pandas as pd

        block = self.block(0, len(self))
        parts = []
        if not self.traits.with_replacement:
            parts.append({"split": block.owner, "row": rows[block.tested], "role": "test"})
        if block.trains is not None:
            split = np.repeat(np.arange(len(block)), block.train_sizes)
            parts.append(
                {"split": split, "row": rows[np.concatenate(block.trains)], "role": "train"}
            )
        listed = pd.concat(map(pd.DataFrame, parts))
        return listed.sort_values("split", kind="stable", ignore_index=True)
