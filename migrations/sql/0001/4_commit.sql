-- A section's cells. An id that held a tab would shift all those after it.
CREATE FUNCTION inventory.cells(section bytea, expected integer) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  cells text[] := string_to_array(convert_from(section, 'UTF8'), E'\t', '');
BEGIN
  IF cardinality(cells) <> expected THEN
    RAISE 'the entry has % cells where % belong', cardinality(cells), expected;
  END IF;
  RETURN cells;
END
$$;

-- Writes one entry, which lua/lib/entry.lua describes. It holds each key at most once.
-- Rows are found one by one and updated by their ctid. An upsert costs half as much again, and a
-- join would be planned once, perhaps to read every row of the store.
CREATE FUNCTION inventory.apply_entry(
  head inventory.stores, level_rows bytea, movement_rows bytea, order_rows bytea,
  event_rows bytea, body jsonb)
RETURNS inventory.stores LANGUAGE plpgsql AS $$
DECLARE
  happened timestamptz := to_timestamp((body -> 'at_ms')::bigint / 1000.0);
  moved int8multirange := '{}';
  waiting jsonb;
  cell text[];
  size integer;
  written integer;
BEGIN
  head.at_ms := body -> 'at_ms';
  head.settings := coalesce(body -> 'settings' -> 0, head.settings);

  IF body ? 'locations' THEN
    INSERT INTO inventory.locations (store_id, code, number, priority, name, sellable, explicit_only)
    SELECT head.id, code, number, priority, name, sellable, explicit_only
    FROM jsonb_populate_recordset(NULL::inventory.locations, body -> 'locations')
    ON CONFLICT (store_id, code) DO UPDATE SET priority = excluded.priority, name = excluded.name,
      sellable = excluded.sellable, explicit_only = excluded.explicit_only;
  END IF;

  IF body ? 'skus' THEN
    INSERT INTO inventory.skus (store_id, sku, policy, backordered, low, out, kits, cover)
    SELECT head.id, sku, policy, backordered, low, item.out, kits, cover
    FROM jsonb_populate_recordset(NULL::inventory.skus, body -> 'skus') AS item
    ON CONFLICT (store_id, sku) DO UPDATE SET policy = excluded.policy,
      backordered = excluded.backordered, low = excluded.low, out = excluded.out,
      kits = excluded.kits, cover = excluded.cover;
  END IF;

  size := body -> 'rows' -> 'levels';
  IF size > 0 THEN
    cell := inventory.cells(level_rows, size * 5);
    UPDATE inventory.levels
    SET on_hand = cell[i + 2]::bigint, reserved = cell[i + 3]::bigint, counted_ms = cell[i + 4]::bigint
    FROM (SELECT i, (SELECT ctid FROM inventory.levels WHERE store_id = head.id
                     AND sku = cell[i] AND location = cell[i + 1]) AS place
          FROM generate_series(1, size * 5, 5) AS i OFFSET 0) AS changed
    WHERE levels.ctid = changed.place;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written < size THEN
      INSERT INTO inventory.levels (store_id, sku, location, on_hand, reserved, counted_ms)
      SELECT head.id, cell[i], cell[i + 1], cell[i + 2]::bigint, cell[i + 3]::bigint,
        cell[i + 4]::bigint
      FROM generate_series(1, size * 5, 5) AS i ON CONFLICT DO NOTHING;
    END IF;
  END IF;

  size := body -> 'rows' -> 'movements';
  IF size > 0 THEN
    cell := inventory.cells(movement_rows, size * 9);
    INSERT INTO inventory.movements (store_id, id, at, sku, location, kind, on_hand_delta,
      reserved_delta, order_id, reason, actor, shipped_at)
    SELECT head.id, head.last_movement + 1 + i / 9, happened, cell[i], cell[i + 1], cell[i + 2],
      cell[i + 3]::bigint, cell[i + 4]::bigint, cell[i + 5], cell[i + 6]::jsonb #>> '{}', cell[i + 7],
      to_timestamp(cell[i + 8]::float8 / 1000)
    FROM generate_series(1, size * 9, 9) AS i;
    moved := int8multirange(int8range(head.last_movement, head.last_movement + size, '(]'));
    head.last_movement := head.last_movement + size;
  END IF;

  size := body -> 'rows' -> 'orders';
  cell := inventory.cells(order_rows, size * 6);
  IF size > 0 AND body ? 'orders_are_new' THEN
    INSERT INTO inventory.reservations
      (store_id, number, movement_ids, order_id, state, customer_id, expires_at, names, record)
    SELECT head.id, head.last_order + 1 + i / 6, moved, cell[i], cell[i + 1], cell[i + 2],
      to_timestamp(cell[i + 3]::float8 / 1000), string_to_array(cell[i + 4], E'\n'), cell[i + 5]
    FROM generate_series(1, size * 6, 6) AS i;
    head.last_order := head.last_order + size;
  ELSIF size > 0 THEN
    UPDATE inventory.reservations
    SET movement_ids = movement_ids + moved, state = cell[i + 1], customer_id = cell[i + 2],
      expires_at = to_timestamp(cell[i + 3]::float8 / 1000),
      names = string_to_array(cell[i + 4], E'\n'), record = cell[i + 5]
    FROM (SELECT i, (SELECT ctid FROM inventory.reservations
                     WHERE store_id = head.id AND order_id = cell[i]) AS place
          FROM generate_series(1, size * 6, 6) AS i OFFSET 0) AS changed
    WHERE reservations.ctid = changed.place;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written < size THEN
      RAISE 'the entry changes an order that the ledger does not have';
    END IF;
  END IF;

  IF body ? 'backorders' THEN
    FOR waiting IN SELECT jsonb_array_elements(body -> 'backorders') LOOP
      IF (waiting -> 3)::boolean THEN
        INSERT INTO inventory.backorders (store_id, sku, ticket, order_id)
        VALUES (head.id, waiting ->> 0, (waiting -> 1)::bigint, waiting ->> 2) ON CONFLICT DO NOTHING;
      ELSE
        DELETE FROM inventory.backorders
        WHERE store_id = head.id AND sku = waiting ->> 0 AND ticket = (waiting -> 1)::bigint;
      END IF;
    END LOOP;
  END IF;

  IF body ? 'operations' THEN
    INSERT INTO inventory.operations (store_id, key, fingerprint, result)
    SELECT head.id, item ->> 'key', item ->> 'fingerprint', item -> 'result'
    FROM jsonb_array_elements(body -> 'operations') AS item;
  END IF;

  size := body -> 'rows' -> 'events';
  IF size > 0 THEN
    INSERT INTO inventory.events (store_id, first_id, last_id, at, has_alerts, items)
    VALUES (head.id, head.last_event + 1, head.last_event + size, happened, body ? 'has_alerts',
      convert_from(event_rows, 'UTF8'));
    head.last_event := head.last_event + size;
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
  store bigint, recalled_generation text, recalled_seq bigint, claims text[], abandon boolean,
  seqs bigint[], entry_tokens text[], previous_tokens text[],
  levels bytea[], movements bytea[], orders bytea[], events bytea[], rests bytea[],
  OUT generation text, OUT seq bigint, OUT token text, OUT starting boolean, OUT held text[],
  OUT has_events boolean, OUT has_alerts boolean)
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
      head := inventory.apply_entry(head, levels[i], movements[i], orders[i], events[i],
        convert_from(rests[i], 'UTF8')::jsonb);
      head.seq := seqs[i];
      head.token := entry_tokens[i];
      INSERT INTO inventory.tokens (store_id, seq, token) VALUES (store, head.seq, head.token);
    END LOOP;
  END IF;

  IF claims = ARRAY[head.token] THEN
    held := claims;
  ELSE
    held := ARRAY(
      SELECT kept.token FROM inventory.tokens AS kept
      WHERE kept.store_id = store AND kept.seq > recalled_seq AND kept.token = ANY (claims));
  END IF;

  IF head.generation = recalled_generation AND (abandon OR NOT held @> claims) THEN
    head.generation := gen_random_uuid();
    head.start_seq := head.seq;
  END IF;

  IF head IS DISTINCT FROM locked THEN
    UPDATE inventory.stores
    SET generation = head.generation, start_seq = head.start_seq, seq = head.seq,
      token = head.token, at_ms = head.at_ms, settings = head.settings,
      last_order = head.last_order, last_movement = head.last_movement,
      last_event = head.last_event, last_alert = head.last_alert, changed_at = now()
    WHERE id = store;
  END IF;

  generation := head.generation;
  seq := head.seq;
  token := head.token;
  starting := head.seq = head.start_seq;
  has_events := head.last_event > locked.last_event;
  has_alerts := head.last_alert > locked.last_alert;
END
$$;
