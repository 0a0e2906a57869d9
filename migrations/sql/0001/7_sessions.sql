-- A browser that is signed in to the dashboard. Only the digest of its cookie is kept.
CREATE TABLE inventory.sessions (
  digest bytea PRIMARY KEY,
  key_id text COLLATE "C" NOT NULL REFERENCES inventory.api_keys ON DELETE CASCADE,
  expires_at timestamptz NOT NULL
);
