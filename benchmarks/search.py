"""Would a search at reply time earn more? It looks one exchange ahead, over the partner model.

Each of the actor's likeliest moves is tried on partners that are drawn from the exact posterior of their
private values. The critic values what follows, and the actor's log-probability keeps the choice near it.
"""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from partners import CONCEDERS

import nego_offline as nego
from nego_offline.agents.network import Inputs
from nego_offline.core.bargaining import Act
from nego_offline.core.game import NO_MOVE, Array
from nego_offline.core.mandate import allowed_moves
from nego_offline.core.player import observer_of
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.metrics import Results, lead, with_margin
from nego_offline.evaluation.panel import people_model
from nego_offline.games.division import belief
from nego_offline.games.division.game import value_spreads

MOVES, PARTNERS, NEARNESS = 4, 12, 0.02
REPEATS = 8  # of each scenario
TARGETS = np.linspace(0.5, 0.92, 8)


def guesses(view: nego.View, seat: int) -> tuple[Array, Array]:
    """[games, guesses, ...]: the scenarios that the mover could be in, and which of them are likely."""
    assert view.scenarios is not None
    known = view.scenarios[:, None]
    if view.game.name == "price":
        scenarios = known.repeat(len(TARGETS), axis=1)
        scenarios[..., 1] = np.where(known[..., 2] == seat, known[..., 0] * TARGETS, known[..., 1])
        return scenarios, np.ones(scenarios.shape[:2], bool)
    counts, spreads = known[:, 0, 0], value_spreads(known.shape[3])
    scenarios = known.repeat(len(spreads), axis=1)
    scenarios[:, :, 2 - seat] = spreads / counts[:, None]
    return scenarios, belief.log_prior(counts, known[:, 0, 1], ten_points=True) > belief.UNUSUAL


class Search:
    def __init__(self, model: Any) -> None:
        self.model, self.observer, self.plain = model, model.observer, observer_of(model.partner, model.game)

    @torch.no_grad()
    def judge(self, view: nego.View) -> tuple[Array, Array]:
        """[games, slots]: each move's mean return, and its log-probability."""
        inputs, critic = Inputs.of(view, torch.device("cpu")), self.model.networks["critic"]
        quantiles = self.model.card.settings["quantiles"]
        values = critic.scores(
            critic.encode(inputs), inputs, torch.full((len(view.actions), quantiles), 1 / quantiles)
        )
        return inputs.by_slot(values).mean(dim=0).numpy(), self.model.policy.log_policy(inputs).numpy()

    def partners(self, view: nego.View, history: Array) -> Any:
        """The state for each of `PARTNERS` draws in each game, given the partner's moves so far."""
        game, seat = view.game, history.shape[1] % 2
        scenarios, likely = guesses(view, seat)
        games, state, log_weight = (
            likely.nonzero()[0],
            game.init(scenarios[likely]),
            np.where(likely, 0, -np.inf),
        )
        for turn, moves in enumerate(history[games].T.astype(int)):
            if turn % 2 != seat:
                seen = nego.View.of_state(self.plain, state)
                chances = self.model.partner.probabilities(seen)[np.arange(len(games)), seen.slots_of(moves)]
                log_weight[likely] += np.log(chances + 1e-4)
            state = game.step(state, moves)
        rows, drawn = (
            likely.cumsum().reshape(likely.shape) - 1,
            belief.likely_partners(belief.normalised(log_weight), PARTNERS),
        )
        return state.take(np.take_along_axis(rows, drawn, axis=1).repeat(MOVES, axis=0).ravel())

    def act(self, view: nego.View, rng: np.random.Generator) -> Array:
        assert view.history is not None
        game, mandate, history = view.game, self.model.mandate_in(view, rng), view.history
        history, view = history[:, history[0] != NO_MOVE], allowed_moves(view, mandate)
        log_policy, seat = self.judge(view)[1], history.shape[1] % 2
        ranks = np.minimum(np.arange(MOVES), view.allowed.sum(axis=1, keepdims=True) - 1)
        slots = np.take_along_axis(np.argsort(-log_policy, axis=1), ranks, axis=1)
        actions = np.take_along_axis(view.actions, slots, axis=1)
        state = game.step(self.partners(view, history), actions.ravel().repeat(PARTNERS))
        values = game.payoffs(state)[:, seat] * game.points
        if len(live := np.flatnonzero(~state.done)):
            seen = nego.View.of_state(self.plain, state := state.take(live))
            chances, acts = self.model.partner.probabilities(seen), game.acts[seen.actions]
            accepts, stays = (
                (chances * each).sum(axis=1)
                for each in (acts == Act.ACCEPT, ~np.isin(acts, (Act.ACCEPT, Act.QUIT)))
            )
            deals = game.offer_payoffs(state.scenarios, state.offer[:, None], state.proposer)[:, 0, seat]
            luck = rng.gumbel(size=(len(slots), 1, PARTNERS, acts.shape[1])).repeat(
                MOVES, axis=1
            )  # alike for every move
            odds = (
                np.log(chances * ~np.isin(acts, (Act.ACCEPT, Act.QUIT)) + 1e-30)
                + luck.reshape(-1, acts.shape[1])[live]
            )
            state, later = game.step(state, seen.best(odds)), np.zeros(len(live))
            if len(going := np.flatnonzero(~state.done)):
                own = replace(
                    mandate,
                    limit=np.nan,
                    luck=mandate.luck[live[going] // (MOVES * PARTNERS)],
                    goodwill=mandate.goodwill[0],
                )
                returns, likely = self.judge(
                    allowed_moves(nego.View.of_state(view.observer, state.take(going)), own)
                )
                later[going] = returns[np.arange(len(going)), likely.argmax(axis=1)]
            values[live] = accepts * deals * game.points + stays * later
        scores = values.reshape(*slots.shape, -1).mean(axis=2) + NEARNESS * np.take_along_axis(
            log_policy, slots, axis=1
        )
        return actions[np.arange(len(actions)), scores.argmax(axis=1)]


@click.command(help=__doc__)
@click.argument("models", type=Path, nargs=-1, required=True)
@click.option("--against", type=click.Choice(["people", "conceders"]), multiple=True, help="[default: both]")
def main(models: tuple[Path, ...], against: tuple[str, ...]) -> None:
    torch.set_num_threads(1)
    agents = list(map(nego.load_agent, models))  # the seeds of one run
    buffer = nego.load_buffer(agents[0].card.buffer)
    test_set, game = EvaluationSet.held_out(buffer), buffer.game
    patient = [each for each in CONCEDERS.values() if each.patience > game.rounds]
    groups: dict[str, Any] = {"people": ([people_model(game, buffer)], REPEATS), "conceders": (patient, 1)}
    rivals: list[list[Any]] = [list(map(Search, agents)), agents]
    for name in against or groups:
        (opponents, repeats), games, seconds = groups[name], [], []
        sets = [replace(test_set, seed=seed, repeats=repeats) for seed in range(len(agents))]
        for players in rivals:
            started = time.process_time()
            runs = (
                [own.play(player, each) for each in opponents]
                for own, player in zip(sets, players, strict=True)
            )
            games.append(Results.of_runs(map(Results.pooled, runs)))
            seconds.append(time.process_time() - started)
        margin = with_margin(lead(games[0], games[1], game.points))
        click.echo(f"Against {name} it gains {margin}, in {seconds[0] / seconds[1]:.0f} times the time.")


if __name__ == "__main__":
    main()
