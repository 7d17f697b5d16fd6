"""Two sides swap goods that each values privately."""
