"""Locations, SKU policies and the store's settings."""
