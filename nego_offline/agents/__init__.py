"""Whatever picks a move: networks, scripted strategies, saved models and the live conversation."""
