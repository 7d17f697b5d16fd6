"""Dialogues as transitions: building, the HDF5 file, and sampling."""
