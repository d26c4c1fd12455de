"""Labels that differ only in letter case, spacing or Unicode form are one category."""

import re
import unicodedata
from collections.abc import Mapping

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsample.data.cells import TEXT, Cells

_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:\.0*)?")


def label_key(label: str, match_case: bool = False) -> str:
    # Other readers turn the code 01 into 1 or 1.0.
    if whole := _WHOLE_NUMBER.fullmatch(label):
        return whole[1]
    key = " ".join(unicodedata.normalize("NFKC", label).split())
    return key if match_case else key.casefold()


def usual_spellings(texts: Cells, match_case: bool) -> dict[str, str]:
    """Each category's most frequent spelling, by its key."""
    counts = pc.value_counts(texts.drop_null())
    rarest_first = counts.field("values").take(pc.array_sort_indices(counts.field("counts")))
    labels = (unicodedata.normalize("NFC", label) for label in rarest_first.to_pylist())
    return {label_key(label, match_case): label for label in labels}


def parse_labels(texts: Cells, spellings: Mapping[str, str], match_case: bool) -> pd.Series:
    """Each label in its usual spelling. One that was never seen stays as it is."""
    codes = texts.dictionary_encode()
    labels = [spellings.get(label_key(x, match_case), x) for x in codes.dictionary.to_pylist()]
    return pd.Series(pa.array(labels, TEXT).take(codes.indices), dtype="str")
