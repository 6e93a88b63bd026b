"""Finding the held-out DNA records whose bases also stand in `train`."""
