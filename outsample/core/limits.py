"""The documented limits on the size of a table, a config and a run."""

from outsample.core.errors import InputError

MAX_FITS = 5_000_000

# Held-out predictions (rows x classes) kept for one model and method. Further ones are scored and
# then dropped, to bound memory. One prediction per row is always kept.
MAX_KEPT_PREDICTIONS = 5_000_000

# The store of fits. Past this, the entries that were used longest ago make room.
MAX_STORED_BYTES = 2_000_000_000

# The table. Bytes are counted after decompression.
MAX_CELLS = 100_000_000
MAX_COLUMNS = 100_000
MAX_TABLE_BYTES = 2_000_000_000
MAX_CLASSES = 1_000

# A config file. Values are counted with every alias expanded.
MAX_CONFIG_BYTES = 1_000_000
MAX_CONFIG_DEPTH = 20
MAX_CONFIG_VALUES = 200_000

# Tuning candidates of one model.
MAX_CANDIDATES = 10_000

# The columns that `inspect: importance` shuffles.
MAX_PERMUTED_COLUMNS = 2_000

# One-hot encoding keeps a column's most frequent levels, and fewer of them on a very long table.
MAX_LEVELS = 1_000
MAX_ONE_HOT_CELLS = 50_000_000


def check_bytes(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InputError(
            f"its contents are larger than the limit of {max_bytes:,} bytes. Use a smaller file."
        )
