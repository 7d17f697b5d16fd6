"""A study with people: each visitor is dealt an agent, a scenario and a side, and rates the talk."""

import secrets
from dataclasses import replace

import numpy as np

from ..errors import NegoError
from .record import Record, fields_of
from .refusals import Conflict
from .requests import Rating
from .responses import Summary
from .service import Service
from .starts import StartKey


class Study:
    def __init__(self, service: Service, seed: int | None = None) -> None:
        self._service, self._agents = service, list(service.roster.agents.values())
        self._rng = np.random.default_rng(seed)
        # The agents of a game share its first model's scenarios, or they could not be compared.
        self._dealers = {agent.model.game.name: agent for agent in reversed(self._agents)}
        for agent in self._agents:
            dealer, game = self._dealers[agent.model.game.name], agent.model.game
            try:
                for scenario in range(len(dealer.model.scenarios)):
                    brief = dealer.briefs(scenario, game)[0]
                    brief.scenario(fitted if agent.model.plays(fitted := brief.fit(game)) else game)
            except NegoError as error:
                raise NegoError(
                    f"{agent.name} cannot play the scenarios of {dealer.name}. {error}"
                ) from error

    def enrol(self, key: StartKey | None = None) -> Summary:
        rng = self._rng
        agent = self._agents[rng.integers(len(self._agents))]
        dealer = self._dealers[agent.model.game.name]
        drawn, seat, opens = rng.integers([len(dealer.model.scenarios), 2, 2]).tolist()
        own, visitors = dealer.briefs(drawn, agent.model.game, seat)
        talk = self._service.begin(agent, own, agent.player(), int(rng.integers(2**63)))
        if opens:
            talk.reply(None)
        code = secrets.token_hex(6).upper()
        record = self._service.record_of(agent, talk, code=code, partner=fields_of(visitors))
        return self._service.add(record, talk, key).summary


def rate(service: Service, secret: str, given: Rating) -> Record:
    """Store a visitor's rating. The first one stands."""
    store = service.store
    record = store.find("secret", secret)
    if not (record.study and record.done):
        raise Conflict("Only a finished conversation of a study can be rated.")
    if record.rating is None:
        rated = replace(record, rating=given.rating, contents=record.contents | {"comment": given.comment})
        store.replace(rated.revised(service.now()))
    return store.find("secret", secret)
