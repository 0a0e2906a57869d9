"""Committed events, webhooks and their deliveries."""
