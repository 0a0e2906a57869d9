"""Stock reservations for online shops: decided in Redis, remembered in Postgres."""
