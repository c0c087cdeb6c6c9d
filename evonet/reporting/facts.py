"""A fitted model in words."""

from evonet.model import Model
from evonet.tables.columns import listed
from evonet.tables.encoder import feature_names


def describe_network(model: Model) -> str:
    first, sizes = model.networks[0], [network.size for network in model.networks]
    units = f"hidden {first.architecture.activation} unit{'s' * (max(sizes) > 1)}"
    if len(sizes) > 1:
        return f"the mean of {len(sizes)} networks, with up to {max(sizes)} {units}"
    return f"{first.shape}, with {first.size} {units}"


def fit_notes(model: Model) -> list[str]:
    """What the fit did to the data that its user should know."""
    members, names, notes = model.estimator.members, feature_names(model.inputs), []
    warped = [names[j] for j in sorted({j for member in members for j in member.input_warps_})]
    warped += [model.target_names[k] for k in sorted({k for m in members for k in m.target_warps_})]
    if warped:
        notes.append(f"Put on a logarithm-like scale, because they are skewed: {listed(warped)}.")
    if outliers := sorted({row + 1 for member in members for row in member.outliers_.tolist()}):
        notes.append(
            f"Did not train on {len(outliers)} rows whose targets look like gross errors "
            f"(counting the rows used from 1: {listed(outliers)}); --no-robust keeps them."
        )
    return notes
