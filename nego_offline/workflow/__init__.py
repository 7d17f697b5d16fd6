"""The commands' work, as functions for scripts and notebooks."""
