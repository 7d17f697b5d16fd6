"""Users' own dialogues, one row a message. docs/logs.md describes the format."""
