-- Takes a store's time back to the ledger's clock, after that was ahead and has been corrected.
-- Gives the step in milliseconds, or null when it is under `least_ms` and nothing was done.
--
-- Times that lie in the future move back by the step. Locks and rate limits need no change:
-- lua/lib/steady.lua adds the step to their clock. The generation ends, since Redis has the old times.
CREATE FUNCTION inventory.rewind(store bigint, least_ms bigint) RETURNS bigint
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  last_ms bigint;
  now_ms bigint;
  step_ms bigint;
  step interval;
  present timestamptz;
  -- The last movement, and a late order, that are not in the future. Times rise with ids, and still must.
  sound_movement bigint;
  sound_at timestamptz;
  sound_ms bigint;
  sound_order bigint;
BEGIN
  SELECT at_ms INTO STRICT last_ms FROM inventory.stores WHERE id = store FOR NO KEY UPDATE;
  -- The clock stands still during a statement, and the lock may have taken a while.
  present := date_trunc('milliseconds', inventory.clock() + (clock_timestamp() - statement_timestamp()));
  now_ms := extract(epoch FROM present) * 1000;
  step_ms := last_ms - now_ms;
  IF step_ms < least_ms THEN
    RETURN NULL;
  END IF;
  step := make_interval(secs => step_ms / 1000.0);

  SELECT id, at, extract(epoch FROM at) * 1000 INTO sound_movement, sound_at, sound_ms
  FROM inventory.movements WHERE store_id = store AND at <= present ORDER BY id DESC LIMIT 1;
  UPDATE inventory.movements
  SET at = greatest(at - step, sound_at), happened_at = CASE
    WHEN happened_at > present THEN greatest(happened_at - step, sound_at) ELSE happened_at END
  WHERE store_id = store AND id > coalesce(sound_movement, 0);

  UPDATE inventory.levels SET counted_ms = greatest(counted_ms - step_ms, sound_ms)
  WHERE store_id = store AND counted_ms > now_ms;

  UPDATE inventory.reservations
  SET expires_at = expires_at - step, record = record::jsonb || jsonb_strip_nulls(jsonb_build_object(
    'expires_ms', (record::jsonb -> 'expires_ms')::bigint - step_ms,
    'renewed_ms', (record::jsonb -> 'renewed_ms')::bigint - step_ms))
  WHERE store_id = store AND state = 'held'
    AND coalesce(record::jsonb -> 'renewed_ms', record::jsonb -> 'created_ms')::bigint > now_ms;

  -- The conditions on `number` and `state` are those of the indexes.
  SELECT number INTO sound_order FROM inventory.reservations
  WHERE store_id = store AND number % 64 = 0 AND created_at <= present
  ORDER BY created_at DESC, number DESC LIMIT 1;
  UPDATE inventory.reservations
  SET created_at = greatest(created_at - step, sound_at), record = record::jsonb || jsonb_build_object(
    'created_ms', greatest((record::jsonb -> 'created_ms')::bigint - step_ms, sound_ms))
  WHERE store_id = store AND state IN ('held', 'confirmed', 'expired', 'fulfilled', 'released')
    AND number > coalesce(sound_order, 0) AND created_at > present;

  UPDATE inventory.stores
  SET at_ms = now_ms, generation = gen_random_uuid(), start_seq = seq, changed_at = now(),
    settings = settings || jsonb_build_object(
      'rewound_ms', coalesce((settings -> 'rewound_ms')::bigint, 0) + step_ms)
  WHERE id = store;
  RETURN step_ms;
END
$$;
