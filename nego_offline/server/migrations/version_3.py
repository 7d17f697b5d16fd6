"""Listings, customers, sales and events."""

import sqlalchemy as sql
from alembic import op

revision, down_revision = "3", "2"


def upgrade() -> None:
    for column in (
        *(
            sql.Column(name, sql.Text)
            for name in ("listing", "customer", "shares", "sale", "due", "currency")
        ),
        *(sql.Column(name, sql.Double) for name in ("revenue", "profit")),
        sql.Column("needs_owner", sql.Boolean, nullable=False, server_default=sql.false()),
    ):
        op.add_column("nego_conversations", column)
    for name, columns in {
        "nego_by_listing": "listing customer",
        "nego_by_customer": "customer",
        "nego_by_need": "needs_owner number",
        "nego_by_due": "due",
        "nego_by_age": "updated",
        "nego_takings": "study game model checksum currency shares revenue profit",
    }.items():
        op.create_index(name, "nego_conversations", columns.split())
    op.create_table("nego_key", sql.Column("key", sql.Text, nullable=False))
    op.create_table(
        "nego_listings",
        sql.Column("id", sql.Text, primary_key=True),
        sql.Column("terms", sql.Text, nullable=False),
        sql.Column("unsold", sql.Integer),
        *(sql.Column(name, sql.Integer, nullable=False) for name in ("held", "sold")),
        sql.Column("loaded_terms", sql.Text),
        sql.Column("loaded_stock", sql.Integer),
    )
    op.create_table(
        "nego_events",
        sql.Column("number", sql.Integer, primary_key=True),
        *(
            sql.Column(name, sql.Text, nullable=False)
            for name in ("tag", "type", "conversation", "time", "data")
        ),
        sql.Column("attempts", sql.Integer, nullable=False),
        sql.Column("due", sql.Double),
    )
    op.create_index("nego_events_by_conversation", "nego_events", ["conversation", "number"])
    op.create_index("nego_events_by_due", "nego_events", ["due"])
