"""Plays orders against a running service, and checks its counts from its answers alone."""
