-- Changes whenever the database may have gone back in time. A copy of its files, a recovery to a
-- point in time and a standby each run in a server that started at another moment. A dump is loaded
-- into another file.
CREATE VIEW inventory.origin AS
SELECT extract(epoch FROM pg_postmaster_start_time())
  || ' ' || pg_relation_filepath('inventory.stores'::text) AS origin;

-- Where the store's last event was numbered. Under another origin, its numbers jump ahead.
ALTER TABLE inventory.stores ADD origin text;

-- A store that this very migration made has no earlier life.
UPDATE inventory.stores SET origin = (SELECT origin FROM inventory.origin) WHERE changed_at = now();

-- In the first row after a jump, the number of the event before it.
ALTER TABLE inventory.events ADD follows bigint;
