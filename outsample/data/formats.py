"""Which format a file is in. Nothing heavy is imported, since `--help` lists the formats."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from enum import StrEnum
from pathlib import Path, PurePath

from outsample.core.errors import InputError, reading


class Format(StrEnum):
    TEXT = "CSV"
    WORKBOOK = "xlsx"
    PARQUET = "Parquet"
    FEATHER = "Feather"
    JSON_LINES = "JSON Lines"
    ARFF = "ARFF"
    STATA = "Stata"
    SPSS = "SPSS"
    SAS = "SAS"


GZIP, ZIP = ".gz", ".zip"
SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat", ".data"], Format.TEXT),
    **dict.fromkeys([".xlsx", ".xlsm"], Format.WORKBOOK),
    **dict.fromkeys([".parquet", ".pq"], Format.PARQUET),
    **dict.fromkeys([".feather", ".arrow"], Format.FEATHER),
    **dict.fromkeys([".jsonl", ".ndjson"], Format.JSON_LINES),
    ".arff": Format.ARFF,
    ".dta": Format.STATA,
    **dict.fromkeys([".sav", ".zsav", ".por"], Format.SPSS),
    **dict.fromkeys([".sas7bdat", ".xpt"], Format.SAS),
}

_EXPORT = "Export the table as CSV or Parquet."
_UNPACK = "Unpack it, and name the table inside."
_QUERY = "Read it with data.query and data.url_env in a config, or export the table as CSV."
# What is not read: its name, its suffixes, how such a file starts, and what to do instead.
_UNREAD = [
    ("an Excel 97 or Excel binary workbook", ".xls .xlsb", rb"\xd0\xcf\x11", "Save it as xlsx."),
    ("an OpenDocument or Numbers spreadsheet", ".ods .numbers", None, "Save it as xlsx."),
    ("a JSON document", ".json", None, f"If each line is one row, name it .jsonl. {_EXPORT}"),
    ("an XML or HTML document", ".xml .html .htm", rb"<(?:\?xml|(?i:html|!doctype))", _EXPORT),
    ("a PDF document", ".pdf", rb"%PDF-", _EXPORT),
    ("a Word document", ".doc .docx", None, _EXPORT),
    ("a Python pickle", ".pkl .pickle .joblib", rb"\x80[\x02-\x05]", _EXPORT),
    ("a NumPy file", ".npy .npz", rb"\x93NUMPY", _EXPORT),
    ("an R data file", ".rds .rda .rdata .fst", None, _EXPORT),
    ("a MATLAB file", ".mat", rb"MATLAB \d\.\d MAT", _EXPORT),
    ("an HDF5 or NetCDF file", ".h5 .hdf .hdf5 .nc", rb"\x89HDF", _EXPORT),
    ("an ORC file", ".orc", None, _EXPORT),
    ("an Avro file", ".avro", rb"Obj\x01", _EXPORT),
    ("a dBASE file", ".dbf", None, _EXPORT),
    ("an Access database", ".mdb .accdb", None, _EXPORT),
    ("a SAS catalog of labels", ".sas7bcat", None, "Name the .sas7bdat file beside it."),
    ("a SQLite or DuckDB database", ".sqlite .sqlite3 .duckdb", rb"SQLite format 3\0", _QUERY),
    ("a tar archive", ".tar .tgz", rb".{257}ustar[\0 ]", _UNPACK),
    ("a 7-Zip archive", ".7z", rb"7z\xbc\xaf", _UNPACK),
    ("a RAR archive", ".rar", rb"Rar!\x1a", _UNPACK),
    ("a bzip2 file", ".bz2", rb"BZh\d1AY", _UNPACK),
    ("an xz file", ".xz", rb"\xfd7zXZ", _UNPACK),
    ("a Zstandard file", ".zst", rb"\x28\xb5\x2f\xfd", _UNPACK),
    ("an archive inside an archive", f"{GZIP} {ZIP}", None, _UNPACK),
]
# What is read, but only under its own suffix.
_MISNAMED = {
    rb"PK\x03\x04": "an xlsx workbook or a zip archive. Name it .xlsx or .zip.",
    rb"\x1f\x8b": "packed with gzip. Add .gz to its name.",
    rb"PAR1[\x00-\x1f]": "a Parquet file. Name it .parquet.",
    rb"ARROW1\0": "a Feather file. Name it .feather.",
    rb"<stata_dta>": "a Stata file. Name it .dta.",
    rb"\$FL[23]@": "an SPSS file. Name it .sav.",
    rb"HEADER RECORD\*{7}": "a SAS transport file. Name it .xpt.",
    rb'\{\s*"[^"\n]*"\s*:': "JSON. If each line is one row, name it .jsonl.",
    rb"(?:\s|%[^\n]*\n)*+(?i:@relation)\s": "an ARFF file. Name it .arff.",
}
_START_BYTES = 4096
_CONTROL = re.compile(rb"[\x02-\x08\x0e-\x19]")


def table_name(path: PurePath) -> str:
    """The file's name without the suffixes of its format: "churn" for churn.csv.gz."""
    if path.suffix.lower() in (GZIP, ZIP):
        path = PurePath(path.stem)
        if path.suffix.lower() not in SUFFIXES:
            return path.name
    return path.stem


def format_of(path: Path) -> Format:
    """By the suffix. Text goes by many, so a file with an unknown one is taken for text."""
    if path.is_dir():
        return Format.PARQUET
    suffix = path.suffix.lower()
    if (known := SUFFIXES.get(suffix, Format.TEXT)) is not Format.TEXT:
        return known
    start = b""
    if path.is_file():  # what is read from a pipe would be lost to the reader
        with reading(), path.open("rb") as file:
            start = file.read(_START_BYTES)
    for name, suffixes, signature, advice in _UNREAD:
        if suffix in suffixes.split() or (signature and re.match(signature, start, re.DOTALL)):
            raise InputError(f"this is {name}, which is not read. {advice}")
    for signature, what in _MISNAMED.items():
        if re.match(signature, start):
            raise InputError(f"whatever its name says, this is {what}")
    is_utf_16 = start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    if not is_utf_16 and len(_CONTROL.findall(start)) > max(2, len(start) / 100):
        raise InputError(f"this is a binary file, in no format that is read. {_EXPORT}")
    return Format.TEXT
