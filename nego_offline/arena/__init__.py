"""The one play loop, and the ways of seating players in it."""
