-- The first release's workers cannot read every event, so they must not take a webhook's lease.
ALTER TABLE inventory.webhooks RENAME sender TO leased_by;
