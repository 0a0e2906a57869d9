-- Writes an entry for a store that does not exist, and takes it back. The transaction still has to
-- commit, so it waits for the disk and the synchronous standbys as an order's would.
CREATE FUNCTION inventory.try_write(levels bytea, movements bytea, orders bytea, rest bytea)
RETURNS void LANGUAGE plpgsql VOLATILE
SET enable_seqscan = off SET work_mem = '64kB' SET temp_tablespaces = '' AS $$
DECLARE
  head inventory.stores;
BEGIN
  head.id := -pg_backend_pid();
  head.last_order := 0;
  head.last_movement := 0;
  head.last_event := 0;
  BEGIN
    PERFORM inventory.apply_entry(head, levels, movements, orders, '', convert_from(rest, 'UTF8')::jsonb);
    RAISE SQLSTATE 'UNDO1';
  EXCEPTION WHEN SQLSTATE 'UNDO1' THEN NULL;
  END;
  -- A few rows fit in pages that the tables already have, even on a full disk. These overflow
  -- work_mem into a temporary file of half a megabyte.
  BEGIN
    PERFORM count(*) FROM unnest(array_fill(repeat('x', 1024), ARRAY[512]));
  EXCEPTION WHEN configuration_limit_exceeded THEN NULL; -- temp_file_limit forbids it.
  END;
END
$$;
