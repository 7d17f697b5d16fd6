"""Measuring players: metrics with intervals, the one evaluation, tournaments, and checks on a model."""
