"""Finding a column by what the user calls it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from evonet.tables.values import label

Column = str | int  # a name, or a number from 1


def named(
    names: Sequence[str], key: str, titles: Mapping[str, list[str]] | None = None
) -> str | None:
    """The one column with this name or title, or failing that with it in another case."""
    if key in names:
        return key
    wanted = _loose(key)
    for titled in False, True:
        known = {name: (titles or {}).get(name, []) if titled else [name] for name in names}
        matches = [name for name in names if wanted in map(_loose, known[name])]
        if len(matches) == 1:
            return matches[0]
    return None


def find_column(
    names: Sequence[str], key: Column, titles: Mapping[str, list[str]] | None = None
) -> str:
    name = named(names, key, titles) if isinstance(key, str) else None
    if name is None and str(key).isdecimal() and 1 <= int(key) <= len(names):
        name = names[int(key) - 1]
    if name is None:
        raise ValueError(f"There is no column {key!r}; the columns are {listed(names)}.")
    return name


def unused_name(name: str, taken: Collection[str]) -> str:
    candidates = (name if count == 1 else f"{name} ({count})" for count in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def listed(names: Sequence[object], most: int = 12, show: Callable[[Any], str] = repr) -> str:
    shown = ", ".join(map(show, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def _loose(name: str) -> str:
    return " ".join(label(name).removeprefix("# ").casefold().split())
