"""Alternating offers over several issues, where each side values an outcome as a weighted sum."""
