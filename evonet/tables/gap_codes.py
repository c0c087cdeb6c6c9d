"""Numbers such as −9999, which loggers and surveys write where they have no value."""

import numpy as np

_NINES = [99, 99.9, 99.99, 999, 999.9, 999.99, 6999, 7999, 9999, 9999.9, 9999.99, 99_999, 999_999]
_CODES = [*_NINES[3:], *np.negative(_NINES), 32_767, -32_767, -32_768, 65_535]
_OVERLOAD = 9e36  # meters and netCDF write 9.9e37 and 9.97e36
_LEAST_DISTANCE = 2.0  # from the other values, in their ranges


def gap_codes(values: np.ndarray, usual: tuple[float, float] | None = None) -> np.ndarray:
    """A mask of the codes that lie far from the ``usual`` range; by default, that of the rest."""
    coded = np.isin(values, _CODES) | (np.abs(values) > _OVERLOAD)
    rest = values[~coded & ~np.isnan(values)]
    if not coded.any() or not (usual or len(rest)):
        return np.zeros(len(values), bool)
    low, high = usual or (rest.min(), rest.max())
    reach = _LEAST_DISTANCE * (high - low)
    # Where nothing else is negative, a negative code is one however near it lies.
    return coded & ((values > high + reach) | (values < (0 if low >= 0 else low - reach)))
