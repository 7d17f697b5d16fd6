"""Networks, saved models, players by name, and the live conversation."""
