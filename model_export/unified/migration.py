"""Checkpoints of release 0.1.0, whose networks share nothing and have a norm before each pool."""

from collections.abc import Mapping

from torch import Tensor

from model_export.unified.networks import Unified

_FILTERS = (16, 64, 112, 32)
_CONVOLUTIONS = {"unified-5": 5, "unified-4": 4, "rgb-only": 5}
_BLOCK = 4  # layers: a convolution, a norm, a pool and an activation


def separate_networks(weights: Mapping[str, Tensor]) -> list[Unified]:
    """The same functions, or none if the weights are of another kind."""
    return [_network(name, weights) for name in _CONVOLUTIONS if f"{name}.body.0.weight" in weights]


def _network(name: str, weights: Mapping[str, Tensor]) -> Unified:
    def layer(path: str) -> dict[str, Tensor]:
        start = f"{name}.{path}."
        return {k.removeprefix(start): v for k, v in weights.items() if k.startswith(start)}

    planes = layer("body.0")["weight"].shape[1]
    network = Unified(planes, {name: _CONVOLUTIONS[name]}, _FILTERS)
    *fifth, first, _, _, last = network.heads[name].children()
    blocks = [(network.body[at], network.body[at + 2]) for at in range(0, 4 * _BLOCK, _BLOCK)]
    for index, (convolution, norm) in enumerate(blocks + ([(fifth[0], fifth[1])] if fifth else [])):
        filters, old = layer(f"body.{_BLOCK * index}"), layer(f"body.{_BLOCK * index + 1}")
        # Only a positive gain may change places with a pool.
        sign = old["weight"].sign()
        convolution.load_state_dict({"weight": filters["weight"] * sign[:, None, None, None]})
        norm.load_state_dict(old | {key: old[key] * sign for key in ("weight", "running_mean")})
    first.load_state_dict(layer("head.0"))
    last.load_state_dict(layer("head.3"))
    return network
