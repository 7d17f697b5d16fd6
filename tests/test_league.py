from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from nego_offline.learning.league import League
from nego_offline.learning.settings import LeagueSettings


def make_league(model, buffer, standings=(), **settings):
    scenarios = buffer.split("train").dialogues["scenario"]
    league = League(
        model.game, LeagueSettings(**settings), model.networks["actor"], model.networks["clone"], scenarios
    )
    if standings:
        league._trial = iter(standings).__next__
    return league


def test_groups_get_their_shares_and_members_are_drawn_by_threat(model, buffer):
    shares = {"self_share": 0.2, "snapshot_share": 0.5, "opponents_per_epoch": 20_000}
    league = make_league(model, buffer, [(1,), (2,)], **shares)
    for epoch, threat in enumerate((0.2, 0.8)):
        league.consider_snapshot(epoch)
        league.pool[-1].threat = threat
    drawn = Counter(member.name for member in league.draw(np.random.default_rng(0)))
    assert [drawn[name] / 20_000 for name in ("self", "snapshot-0", "snapshot-1")] == pytest.approx(
        [0.2, 0.1, 0.4], abs=0.01
    )


def test_a_members_threat_follows_its_results(model, buffer):
    league = make_league(model, buffer)
    member = league.regulars[0]
    for _ in range(30):
        league.report(member, own=np.array([0.2, 0.3, 0.0, 0.9]), theirs=np.array([0.8, 0.7, 0.0, 0.1]))
    assert member.threat == pytest.approx(2.5 / 4, abs=1e-3)


def test_only_a_better_snapshot_joins_and_the_weakest_leaves(model, buffer):
    league = make_league(model, buffer, [(5, 0.8), (4, 0.9), (5, 0.9), (6, 0.1)], pool_size=2)
    assert [league.consider_snapshot(epoch) for epoch in range(3)] == [True, False, True]
    league.pool[1].threat = 0.1
    assert league.consider_snapshot(3)
    assert [member.name for member in league.pool] == ["snapshot-0", "snapshot-3"]


def test_an_unchanged_learner_does_not_join_twice(model, buffer):
    league = make_league(model, buffer)
    assert [league.consider_snapshot(epoch) for epoch in range(2)] == [True, False]


def test_the_league_holds_no_script_of_the_panel_and_no_baseline(model, buffer):
    scripts = model.game.spec.scripts
    players = [member.player for member in make_league(model, buffer).regulars]
    assert not any(script in players for script in (*scripts.panel.values(), *scripts.baselines.values()))


def test_a_model_of_one_role_never_meets_itself_or_a_snapshot(sales_model):
    settings = LeagueSettings(self_share=0.4, snapshot_share=0.4, opponents_per_epoch=200)
    for side, meets_itself in (("", True), ("seller", False)):
        league = League(replace(sales_model.game, side=side), settings, sales_model.networks["actor"])
        league.add_snapshot(0)
        assert any(map(league.is_learner, league.draw(np.random.default_rng(0)))) == meets_itself
