"""From corpora and users' logs to dialogues, and from those to a buffer."""
