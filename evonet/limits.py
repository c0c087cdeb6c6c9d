"""The largest problems accepted. Past them evonet refuses at once, instead of exhausting memory."""

LIMITS = {
    "bytes in a file": 2**31,
    "cells in a text file": 100_000_000,
    "cells in a workbook": 20_000_000,
    "unpacked bytes in a workbook": 800_000_000,
    "cells in a table": 500_000_000,
    "inputs": 50_000,
    "classes or targets": 200,
    "steps in a series": 10_000_000,
    "hidden units": 1000,
    "weights in a network": 2_000_000,
    "weights under CMA-ES": 3000,
    "genes in a population": 200_000_000,
    "individuals": 100_000,
    "ensemble members": 1000,
}


def check_limit(what: str, count: int, where: str = "") -> None:
    if count > LIMITS[what]:
        prefix = f"{where}: " if where else ""
        raise ValueError(f"{prefix}{count:,} {what} is past the limit of {LIMITS[what]:,}.")
