"""The dashboard: server-rendered pages under /admin."""
