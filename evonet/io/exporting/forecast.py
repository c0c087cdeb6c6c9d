"""A forecaster's formula, for people to read."""

import numpy as np

from evonet.forecasting import Forecaster
from evonet.model import Model

_NO_NETWORK = "correction = 0\n# On this series no network did better than smoothing alone."


def forecaster_text(forecaster: Forecaster) -> str:
    dynamics = forecaster.dynamics_
    seasons, lines = dynamics.baseline.seasons, [_NO_NETWORK]
    if dynamics.network is not None:
        lines = [Model.of(dynamics.network).text().rstrip()]
    if dynamics.on_levels:
        lines.append(
            "# lag2 is two steps earlier, and step counts from 0. Each forecast is fed back."
        )
    else:
        sign = "*" if seasons.factors else "+"
        total = "(smoothed + correction)" if seasons.patterns else "smoothed + correction"
        lines.insert(0, f"forecast = {total}" + f" {sign} season" * bool(seasons.patterns))
        lines.append(
            "# smoothed is the mean forecast of these rules, for the series without its season:"
        )
        lines += [
            f"#   level weight {alpha:g}, trend weight {beta:.2g}, damping {phi:g}, "
            f"drift {drift:.3g}"
            for alpha, beta, phi, drift in dynamics.baseline.rules[:, :4].tolist()
        ]
    factors = seasons.factors and not dynamics.on_levels
    for pattern in seasons.patterns:
        shown = ", ".join(f"{value:.3g}" for value in (np.exp(pattern) if factors else pattern)[:4])
        more = ", ..." * (len(pattern) > 4)
        lines.append(
            f"# A season repeats every {len(pattern)} steps, from the first: {shown}{more}"
        )
    return "\n".join(lines) + "\n"
