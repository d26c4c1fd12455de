"""Stata, SPSS and SAS files, whose codes may have labels."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from outsample.config.data import DataConfig
from outsample.core.errors import InputError, one_line
from outsample.core.limits import MAX_CELLS, MAX_TABLE_BYTES, check_bytes
from outsample.data.categories import label_key
from outsample.data.cells import MISSING
from outsample.data.formats import Format
from outsample.data.names import name_key
from outsample.data.table import RawTable, check_size, frame_table

_READERS: dict[str, Callable[..., tuple[Any, Any]]] = {
    ".dta": pyreadstat.read_dta,
    ".por": pyreadstat.read_por,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".sav": pyreadstat.read_sav,
    ".xpt": pyreadstat.read_xport,
    ".zsav": pyreadstat.read_sav,
}


def read_labelled(path: Path, file_format: Format, data: DataConfig) -> RawTable:
    check_bytes(path.stat().st_size, MAX_TABLE_BYTES)
    read = _READERS[path.suffix.lower()]
    try:
        _, about = read(path, metadataonly=True)
        check_size(about.number_rows or 0, about.number_columns)
        # Some files do not tell their number of rows.
        one_too_many = MAX_CELLS // max(about.number_columns, 1) + 1
        frame, about = read(path, row_limit=one_too_many, dates_as_pandas_datetime=True)
        label_sets = _sas_labels(path) if file_format is Format.SAS else about.value_labels
    except InputError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as e:
        raise InputError(
            f"cannot be read as a {file_format} file ({one_line(e)}). "
            "Save it again, or export it as CSV."
        ) from None
    missing = {label_key(each) for each in (*MISSING, *data.missing)}
    for name, label_set in about.variable_to_label.items():
        if file_format is Format.SAS:
            label_set = _sas_format(label_set)
        if labels := label_sets.get(label_set):
            is_amount = data.task == "regression" and name_key(name) == name_key(data.target)
            frame[name] = _labelled(frame[name], labels, missing, is_amount)
    return frame_table(frame)


def _sas_labels(path: Path) -> Mapping[str, Mapping[Any, str]]:
    """SAS keeps labels in a catalog beside the table."""
    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog.is_file():
            label_sets = pyreadstat.read_sas7bcat(catalog)[1].value_labels
            return {_sas_format(name): labels for name, labels in label_sets.items()}
    return {}


def _sas_format(written: str) -> str:
    """A format's name, without the width and the point that may follow it, as in JOBS8."""
    return written.rstrip("0123456789.").upper()


def _labelled(
    codes: pd.Series, labels: Mapping[Any, str], missing: set[str], is_amount: bool
) -> pd.Series:
    """Labels, if most values have one. An age with a label for 99 alone is still a number."""
    absent = [code for code in labels if missing & {label_key(str(code)), label_key(labels[code])}]
    codes = codes.mask(codes.isin(absent))
    values = codes.dropna().unique()
    if is_amount or sum(value in labels for value in values) <= len(values) / 2:
        return codes
    names = {value: labels.get(value, str(value).removesuffix(".0")) for value in values}
    return codes.map(names).astype("category")
