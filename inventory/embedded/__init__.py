"""Installs and supervises a local Redis and Postgres, for when no servers are named."""
