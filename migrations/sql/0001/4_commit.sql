-- Writes one entry's body, which lua/lib/entry.lua describes. It holds each key at most once.
CREATE FUNCTION inventory.apply_entry(head inventory.stores, body jsonb) RETURNS inventory.stores
LANGUAGE plpgsql AS $$
DECLARE
  happened timestamptz := to_timestamp((body -> 'at_ms')::bigint / 1000.0);
BEGIN
  head.at_ms := body -> 'at_ms';

  IF body ? 'skus' THEN
    INSERT INTO inventory.skus (store_id, sku, low_stock_threshold)
    SELECT head.id, sku, low_stock_threshold
    FROM jsonb_populate_recordset(NULL::inventory.skus, body -> 'skus')
    ON CONFLICT (store_id, sku) DO UPDATE SET low_stock_threshold = excluded.low_stock_threshold;
  END IF;

  IF body ? 'levels' THEN
    INSERT INTO inventory.levels (store_id, sku, location, on_hand, reserved)
    SELECT head.id, item ->> 0, item ->> 1, (item -> 2)::bigint, (item -> 3)::bigint
    FROM jsonb_array_elements(body -> 'levels') AS item
    ON CONFLICT (store_id, sku, location)
    DO UPDATE SET on_hand = excluded.on_hand, reserved = excluded.reserved;
  END IF;

  IF body ? 'orders' THEN
    INSERT INTO inventory.reservations (store_id, order_id, state, expires_at, record)
    SELECT head.id, item ->> 'order_id', item ->> 'state',
      to_timestamp((item -> 'expires_ms')::float8 / 1000), item
    FROM jsonb_array_elements(body -> 'orders') AS item
    ON CONFLICT (store_id, order_id)
    DO UPDATE SET state = excluded.state, expires_at = excluded.expires_at, record = excluded.record;
  END IF;

  IF body ? 'operations' THEN
    INSERT INTO inventory.operations (store_id, key, fingerprint)
    SELECT head.id, item ->> 'key', item ->> 'fingerprint'
    FROM jsonb_array_elements(body -> 'operations') AS item;
  END IF;

  IF body ? 'movements' THEN
    INSERT INTO inventory.movements (store_id, id, at, sku, location, kind, on_hand_delta,
      reserved_delta, order_id, reason, actor)
    SELECT head.id, head.last_movement + number, happened, item ->> 0, item ->> 1, item ->> 2,
      (item -> 3)::bigint, (item -> 4)::bigint, item ->> 5, item ->> 6, item ->> 7
    FROM jsonb_array_elements(body -> 'movements') WITH ORDINALITY AS moved (item, number);
    head.last_movement := head.last_movement + jsonb_array_length(body -> 'movements');
  END IF;

  IF body ? 'events' THEN
    INSERT INTO inventory.events (store_id, first_id, last_id, at, has_alerts, items)
    VALUES (head.id, head.last_event + 1, head.last_event + jsonb_array_length(body -> 'events'),
      happened, body ? 'has_alerts', body -> 'events')
    RETURNING last_id INTO head.last_event;
    IF body ? 'has_alerts' THEN
      head.last_alert := head.last_event;
    END IF;
  END IF;

  RETURN head;
END
$$;

-- Applies the entries that chain on to a store's head, and says which claimed tokens the ledger
-- holds. When one is not held, or `abandon` is set, the recalled generation ends here, so that a
-- token which is absent now is absent for good.
--
-- It is one call, so a paused worker holds no lock. It is volatile, so each statement after the
-- lock sees what the lock's last holder wrote.
CREATE FUNCTION inventory.commit_entries(
  store bigint, recalled_generation text, recalled_seq bigint,
  seqs bigint[], entry_tokens text[], previous_tokens text[], bodies bytea[],
  claims text[], abandon boolean)
RETURNS TABLE (generation text, seq bigint, token text, starting boolean, held text[],
  has_events boolean, has_alerts boolean)
LANGUAGE plpgsql VOLATILE
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
  head inventory.stores;
  locked inventory.stores;
BEGIN
  -- A pooler may have given this call a connection that the service did not set up.
  IF current_setting('synchronous_commit') = 'off' THEN
    PERFORM set_config('synchronous_commit', 'on', true);
  END IF;

  SELECT * INTO STRICT locked FROM inventory.stores WHERE id = store FOR NO KEY UPDATE;
  head := locked;

  IF head.generation = recalled_generation THEN
    FOR i IN 1 .. cardinality(seqs) LOOP
      CONTINUE WHEN seqs[i] <> head.seq + 1 OR previous_tokens[i] <> head.token;
      head := inventory.apply_entry(head, convert_from(bodies[i], 'UTF8')::jsonb);
      head.seq := seqs[i];
      head.token := entry_tokens[i];
      INSERT INTO inventory.tokens (store_id, seq, token) VALUES (store, head.seq, head.token);
    END LOOP;
  END IF;

  held := ARRAY(
    SELECT kept.token FROM inventory.tokens AS kept
    WHERE kept.store_id = store AND kept.seq > recalled_seq AND kept.token = ANY (claims));

  IF head.generation = recalled_generation AND (abandon OR NOT held @> claims) THEN
    head.generation := gen_random_uuid();
    head.start_seq := head.seq;
  END IF;

  IF head IS DISTINCT FROM locked THEN
    UPDATE inventory.stores
    SET generation = head.generation, start_seq = head.start_seq, seq = head.seq,
      token = head.token, at_ms = head.at_ms, last_movement = head.last_movement,
      last_event = head.last_event, last_alert = head.last_alert, changed_at = now()
    WHERE id = store;
  END IF;

  RETURN QUERY SELECT head.generation, head.seq, head.token, head.seq = head.start_seq, held,
    head.last_event > locked.last_event, head.last_alert > locked.last_alert;
END
$$;
