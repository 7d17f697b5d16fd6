"""Reads corpora and users' logs as dialogues, and builds a buffer from them."""
