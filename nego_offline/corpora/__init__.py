"""Readers of dialogue corpora, their downloads, and the simulated corpus."""
