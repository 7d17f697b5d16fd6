"""Recorded games as transitions: the tables, the HDF5 file, and sampling."""
