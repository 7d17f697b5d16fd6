"""A model's stored networks, which are converted to torch modules only on first use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..core.mandate import INPUTS
from ..core.observer import Observer
from .weights import D3RLPY_NETWORK, Architecture, Weights, within

Networks = Mapping[str, Any]  # by role: one of ROLES, or D3RLPY_NETWORK
ROLES = "clone", "actor", "critic"


@dataclass(eq=False)
class StoredNetworks(Networks):
    """Maps each role to a `MoveNetwork`, built from its weights on first use."""

    observer: Observer
    architecture: Architecture
    weights: dict[str, Weights]  # by role

    def __post_init__(self) -> None:
        self.made: dict[str, Any] = {}

    def __getitem__(self, role: str) -> Any:
        if role not in self.made:
            weights = self.weights[role]
            from .network import MoveNetwork, filled

            members, _, outputs = weights["state_output.weight"].shape
            network = MoveNetwork(self.observer, self.architecture, members, outputs)
            self.made.setdefault(role, filled(network.with_mandates("mandate" in weights), weights))
        return self.made[role]

    def __contains__(self, role: object) -> bool:
        return role in self.weights

    def __iter__(self) -> Iterator[str]:
        return iter(self.weights)

    def __len__(self) -> int:
        return len(self.weights)


def weights_of(networks: Networks, role: str) -> Weights:
    """Return a network's current weights. Once built as a torch module, it may have been trained further."""
    if isinstance(networks, StoredNetworks) and role not in networks.made:
        return networks.weights[role]
    return {name: tensor.cpu().numpy() for name, tensor in networks[role].state_dict().items()}


def stored_networks(observer: Observer, shape: Architecture, weights: Weights, settings: Any) -> Networks:
    """The networks of a model's weights. It raises a `RuntimeError`, as torch does, where they do not fit."""
    by_role = {role: own for role in ROLES if (own := within(weights, f"{role}."))}
    if not by_role:
        from .d3rlpy import D3rlpyNetwork
        from .network import filled

        network = D3rlpyNetwork.shaped(observer, weights, float(settings["flexibility"]))
        return {D3RLPY_NETWORK: filled(network, within(weights, f"{D3RLPY_NETWORK}."))}
    wanted: dict[str, tuple[int, ...]] = {}
    for role, own in by_role.items():
        members, _, outputs = own["state_output.weight"].shape
        for layer, sizes in shape.layers(observer, outputs).items():
            wanted[f"{role}.{layer}.weight"] = members, *sizes
            wanted[f"{role}.{layer}.bias"] = members, 1, sizes[1]
        if "mandate" in own:
            wanted[f"{role}.mandate"] = members, INPUTS, shape.width
    if wanted != {name: array.shape for name, array in weights.items()}:
        raise RuntimeError("The shapes differ.")
    return StoredNetworks(observer, shape, by_role)
