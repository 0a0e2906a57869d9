"""Getting committed events to subscribers: the feed, streams, and webhooks' requests."""
