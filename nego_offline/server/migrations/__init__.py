"""Alembic's scripts. A revision is named after the version of the store that it makes. Never edit one."""
