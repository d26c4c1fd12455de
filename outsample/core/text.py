"""Numbers, counts and the user's own names, formatted for reading."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

NO_VALUE = "n/a"


def printable(text: str) -> str:
    """The user's text, with its control characters spelled out instead of obeyed."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def shortened(text: str, length: int) -> str:
    """Cut in the middle, since long names often differ only at one end."""
    if len(text) <= length:
        return text
    return f"{text[: length // 2]}…{text[len(text) - (length - 1) // 2 :]}"


def short_names(names: Iterable[str], length: int) -> dict[str, str]:
    """Each name cut to `length`, such that different names stay different."""
    short = {name: shortened(printable(name), length) for name in names}
    for alike in [text for text, times in Counter(short.values()).items() if times > 1]:
        group = [name for name in short if short[name] == alike]
        # What they share at the start gives way to the place where they begin to differ.
        letters = enumerate(zip_longest(*group))
        differ = next(place for place, each in letters if len(set(each)) > 1)
        start, head = max(differ - length // 4, 0), length // 4
        for name in group:
            short[name] = printable(f"{name[:head]}…{name[start:]}")
            if len(short[name]) > length:
                short[name] = f"{short[name][: length - 1]}…"
    times, seen = Counter(short.values()), Counter[str]()
    for name, text in short.items():
        if times[text] > 1:
            seen[text] += 1
            short[name] = f"{text[: length - 2 - len(str(seen[text]))]} #{seen[text]}"
    return short


def short_id(run_id: str) -> str:
    return run_id[:8]


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 row" or "2,000 rows"."""
    if number == 1:
        return f"{number:,} {noun}"
    return f"{number:,} {plural or noun + 's'}"


def listed(names: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    if len(names) <= 1:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def some_of(names: Sequence[str], most: int) -> str:
    """Such as "a, b and 3 more"."""
    if len(names) <= most:
        return listed(names)
    return listed([*names[:most], f"{len(names) - most:,} more"])


def number_format(values: Iterable[float], has_unit: bool) -> Callable[[float], str]:
    """A formatter that gives the same precision to all numbers that are read together.

    Scores get three decimals. Numbers in the target's unit get four significant digits.
    """
    sizes = sorted(abs(value) for value in values if math.isfinite(value) and value)
    decimals = 3
    if sizes and has_unit:
        decimals = max(0, 3 - math.floor(math.log10(sizes[(len(sizes) - 1) // 2])))

    def show(value: float) -> str:
        if math.isnan(value):
            return NO_VALUE
        if decimals > 7 or abs(value) >= 1e10:
            return f"{value:z.4g}"
        if has_unit:
            return f"{value:z,.{decimals}f}"
        # Up to two more decimals, so that a nearly perfect score does not read as 1.000.
        more = next((n for n in range(3) if round(value, decimals + n) != 1), 0)
        return f"{value:z,.{decimals + more}f}"

    return show


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.1 else 2}f}"
