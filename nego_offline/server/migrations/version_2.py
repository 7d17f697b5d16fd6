"""A talk is a log of events. One of format 1 becomes that when it is read."""

revision, down_revision = "2", None


def upgrade() -> None:
    pass
