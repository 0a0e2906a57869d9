ALTER TABLE inventory.webhooks
  ADD disabled_at timestamptz,
  ADD old_secret text, -- signs beside `secret`, until `old_secret_expires_at`
  ADD old_secret_expires_at timestamptz;

-- Each change of secret that was asked for, so that a repeat changes nothing.
CREATE TABLE inventory.rotations (
  webhook bigint REFERENCES inventory.webhooks ON DELETE CASCADE,
  id text COLLATE "C",
  overlap_seconds integer NOT NULL,
  PRIMARY KEY (webhook, id)
);

-- Deliveries that were asked for again queue apart, and hold back no new event.
ALTER TABLE inventory.deliveries ADD resent boolean NOT NULL DEFAULT false;

UPDATE inventory.deliveries SET resent = true
WHERE next_attempt_at IS NOT NULL AND event_id IS NULL;

DROP INDEX inventory.deliveries_pending;

CREATE INDEX deliveries_pending ON inventory.deliveries (webhook, resent, id)
  WHERE next_attempt_at IS NOT NULL;
