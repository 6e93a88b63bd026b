"""Running one job in its own process: its log, its messages, its receipt and the fork server."""
