"""The store's tables. A change to them, or to what they hold, takes a script in `migrations`."""

from typing import Any

import sqlalchemy as sql

VERSION = 4
TABLES = sql.MetaData()


def _required(kind: Any, *names: str) -> list[sql.Column[Any]]:
    return [sql.Column(name, kind, nullable=False) for name in names]


SCHEMA = sql.Table("nego_schema", TABLES, *_required(sql.Integer, "version"))
KEY = sql.Table("nego_key", TABLES, *_required(sql.Text, "key"))
MODEL_FILES = sql.Table(
    "nego_model_files",
    TABLES,
    sql.Column("checksum", sql.Text, primary_key=True),
    sql.Column("name", sql.Text, primary_key=True),
    sql.Column("content", sql.LargeBinary, nullable=False),
)
AGENT = "study", "game", "model", "checksum"
CONVERSATIONS = sql.Table(
    "nego_conversations",
    TABLES,
    sql.Column("number", sql.Integer, primary_key=True),
    sql.Column("id", sql.Text, nullable=False, unique=True),
    sql.Column("secret", sql.Text, nullable=False, unique=True),
    sql.Column("code", sql.Text, unique=True),
    sql.Column("revision", sql.Integer, nullable=False),
    sql.Column("study", sql.Boolean, nullable=False),
    *_required(sql.Text, "game", "model", "checksum", "title", "status", "created", "updated"),
    sql.Column("payoff", sql.Double),
    sql.Column("partner_payoff", sql.Double),
    sql.Column("rating", sql.Integer),
    *(sql.Column(name, sql.Text) for name in ("standing", "searched", "day", "role", "category")),
    sql.Column("contents", sql.Text, nullable=False),  # JSON in ASCII: PostgreSQL's own type refuses a NUL
    *(sql.Column(name, sql.Text) for name in ("listing", "customer", "shares", "sale", "due", "currency")),
    sql.Column("revenue", sql.Double),
    sql.Column("profit", sql.Double),
    sql.Column("needs_owner", sql.Boolean, nullable=False, server_default=sql.false()),
    sql.Index("nego_by_status", "status", "number"),
    sql.Index("nego_by_listing", "listing", "customer"),
    sql.Index("nego_by_customer", "customer"),
    sql.Index("nego_by_need", "needs_owner", "number"),
    sql.Index("nego_by_due", "due"),
    sql.Index("nego_by_age", "updated"),
    # The results are summed from these three, and read no transcript.
    sql.Index("nego_outcomes", *AGENT, "status", "payoff", "partner_payoff", "rating"),
    sql.Index("nego_takings", *AGENT, "currency", "shares", "revenue", "profit"),
    sql.Index("nego_sales", *"study day currency role model category listing revenue profit".split()),
)
KEPT = CONVERSATIONS.c.updated != ""  # an erased conversation has no times
STARTS = sql.Table(
    "nego_starts",
    TABLES,
    sql.Column("key", sql.Text, primary_key=True),
    *_required(sql.Text, "conversation", "asked", "answer"),
    *_required(sql.Boolean, "is_new"),
)
LISTINGS = sql.Table(
    "nego_listings",
    TABLES,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("terms", sql.Text, nullable=False),
    sql.Column("unsold", sql.Integer),
    *_required(sql.Integer, "held", "sold"),
    sql.Column("loaded_terms", sql.Text),
    sql.Column("loaded_stock", sql.Integer),
    sql.Column("searched", sql.Text),
)
EVENTS = sql.Table(
    "nego_events",
    TABLES,
    sql.Column("number", sql.Integer, primary_key=True),
    *_required(sql.Text, "tag", "type", "conversation", "time", "data"),
    sql.Column("attempts", sql.Integer, nullable=False),
    sql.Column("due", sql.Double),  # of the next attempt, in seconds since 1970; null once it is delivered
    sql.Index("nego_events_by_conversation", "conversation", "number"),
    sql.Index("nego_events_by_due", "due"),
)
