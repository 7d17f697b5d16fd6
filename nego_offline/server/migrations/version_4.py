"""What the inbox shows and searches, what results are grouped by, and the keys of started conversations."""

import sqlalchemy as sql
from alembic import op

revision, down_revision = "4", "3"


def upgrade() -> None:
    for name in ("standing", "searched", "day", "role", "category"):
        op.add_column("nego_conversations", sql.Column(name, sql.Text))
    op.add_column("nego_listings", sql.Column("searched", sql.Text))
    sales = "study day currency role model category listing revenue profit"
    op.create_index("nego_sales", "nego_conversations", sales.split())
    op.create_table(
        "nego_starts",
        sql.Column("key", sql.Text, primary_key=True),
        *(sql.Column(name, sql.Text, nullable=False) for name in ("conversation", "asked", "answer")),
        sql.Column("is_new", sql.Boolean, nullable=False),
    )
