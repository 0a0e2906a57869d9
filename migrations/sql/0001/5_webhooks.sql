-- Each event that a webhook wants, up to `position`, has or once had a row in `deliveries`.
CREATE TABLE inventory.webhooks (
  key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  store_id bigint NOT NULL,
  id text COLLATE "C" NOT NULL,
  url text NOT NULL,
  types text[] NOT NULL,
  alerts_only boolean NOT NULL,
  secret text NOT NULL,
  position bigint NOT NULL,
  lost_through bigint, -- the last event that was pruned before its turn
  sender text, -- the process that is sending to it, until `leased_until`
  leased_until timestamptz NOT NULL DEFAULT now(),
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (store_id, id)
) WITH (fillfactor = 50);

-- A delivery is pending while it has a `next_attempt_at`. A webhook's oldest pending delivery
-- holds back all that come after it. It keeps its body, and so can outlive its event.
CREATE TABLE inventory.deliveries (
  webhook bigint REFERENCES inventory.webhooks ON DELETE CASCADE,
  id bigint GENERATED ALWAYS AS IDENTITY,
  message_id text NOT NULL,
  event_id bigint,
  type text NOT NULL,
  body bytea NOT NULL,
  attempts integer NOT NULL DEFAULT 0,
  status integer,
  error text,
  created_at timestamptz NOT NULL DEFAULT now(),
  attempted_at timestamptz,
  next_attempt_at timestamptz,
  PRIMARY KEY (webhook, id)
);

CREATE INDEX deliveries_pending ON inventory.deliveries (webhook, id)
  WHERE next_attempt_at IS NOT NULL;

CREATE INDEX deliveries_by_age ON inventory.deliveries (created_at);
