"""Stores, and the keys and sessions that open them."""
