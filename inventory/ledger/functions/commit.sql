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

-- Writes one entry, which lua/lib/journal/entry.lua describes. It holds each key at most once.
-- Rows are found one by one and updated by their ctid. An upsert costs half as much again, and a
-- join would be planned once, perhaps to read every row of the store. A ctid is good for one
-- statement, and in one table: partitions repeat them. So a test keeps these tables unpartitioned.
CREATE FUNCTION inventory.apply_entry(
  head inventory.stores, level_rows bytea, movement_rows bytea, order_rows bytea,
  event_rows bytea, body jsonb)
RETURNS inventory.stores LANGUAGE plpgsql AS $$
DECLARE
  happened timestamptz := to_timestamp((body -> 'at_ms')::bigint / 1000.0);
  moved int8multirange := '{}';
  listed jsonb;
  cell text[];
  size integer;
  written integer;
  here text;
  jumped_from bigint;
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
    INSERT INTO inventory.skus (store_id, sku, record)
    SELECT head.id, item ->> 'sku', item -> 'record' FROM jsonb_array_elements(body -> 'skus') AS item
    ON CONFLICT (store_id, sku) DO UPDATE SET record = excluded.record;
  END IF;

  size := body -> 'rows' -> 'levels';
  IF size > 0 THEN
    cell := inventory.cells(level_rows, size * {{levels}});
    UPDATE inventory.levels
    SET on_hand = {{levels.on_hand}}::numeric, reserved = {{levels.reserved}}::numeric,
      counted_ms = {{levels.counted_ms}}::bigint, shortfall = {{levels.shortfall}}::numeric,
      low = {{levels.low}}::boolean, out = {{levels.out}}::boolean
    FROM (SELECT i, (SELECT ctid FROM inventory.levels WHERE store_id = head.id
                     AND sku = {{levels.sku}} AND location = {{levels.location}}) AS place
          FROM generate_series(1, cardinality(cell), {{levels}}) AS i OFFSET 0) AS changed
    WHERE levels.ctid = changed.place;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written < size THEN
      INSERT INTO inventory.levels
        (store_id, sku, location, on_hand, reserved, counted_ms, shortfall, low, out)
      SELECT head.id, {{levels.sku}}, {{levels.location}}, {{levels.on_hand}}::numeric,
        {{levels.reserved}}::numeric, {{levels.counted_ms}}::bigint, {{levels.shortfall}}::numeric,
        {{levels.low}}::boolean, {{levels.out}}::boolean
      FROM generate_series(1, cardinality(cell), {{levels}}) AS i ON CONFLICT DO NOTHING;
    END IF;
  END IF;

  size := body -> 'rows' -> 'movements';
  IF size > 0 THEN
    cell := inventory.cells(movement_rows, size * {{movements}});
    INSERT INTO inventory.movements (store_id, id, at, sku, location, kind, on_hand_delta,
      reserved_delta, reported, order_id, operation_id, reason, actor, happened_at)
    SELECT head.id, head.last_movement + 1 + i / {{movements}}, happened, {{movements.sku}},
      {{movements.location}}, {{movements.kind}}::inventory.movement_kind,
      {{movements.on_hand_delta}}::numeric, {{movements.reserved_delta}}::numeric,
      {{movements.reported}}::numeric, {{movements.order_id}},
      {{movements.operation_id}}, {{movements.reason}}::jsonb #>> '{}', {{movements.actor}},
      to_timestamp({{movements.happened_ms}}::float8 / 1000)
    FROM generate_series(1, cardinality(cell), {{movements}}) AS i;
    moved := int8multirange(int8range(head.last_movement, head.last_movement + size, '(]'));
    head.last_movement := head.last_movement + size;
  END IF;

  size := body -> 'rows' -> 'orders';
  cell := inventory.cells(order_rows, size * {{orders}});
  IF size > 0 AND body ? 'orders_are_new' THEN
    INSERT INTO inventory.reservations (store_id, number, created_at, movement_ids, order_id,
      state, customer_id, expires_at, skus, locations, record)
    SELECT head.id, head.last_order + 1 + i / {{orders}}, happened, moved, {{orders.order_id}},
      {{orders.state}}::inventory.order_state, {{orders.customer_id}},
      to_timestamp({{orders.expires_ms}}::float8 / 1000), string_to_array({{orders.skus}}, E'\n'),
      string_to_array({{orders.locations}}, E'\n'), {{orders.record}}
    FROM generate_series(1, cardinality(cell), {{orders}}) AS i;
    head.last_order := head.last_order + size;
  ELSIF size > 0 THEN
    UPDATE inventory.reservations
    SET movement_ids = movement_ids + moved, state = {{orders.state}}::inventory.order_state,
      customer_id = {{orders.customer_id}},
      expires_at = to_timestamp({{orders.expires_ms}}::float8 / 1000),
      skus = string_to_array({{orders.skus}}, E'\n'),
      locations = string_to_array({{orders.locations}}, E'\n'), record = {{orders.record}}
    FROM (SELECT i, (SELECT ctid FROM inventory.reservations
                     WHERE store_id = head.id AND order_id = {{orders.order_id}}) AS place
          FROM generate_series(1, cardinality(cell), {{orders}}) AS i OFFSET 0) AS changed
    WHERE reservations.ctid = changed.place;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written < size THEN
      RAISE 'the entry changes an order that the ledger does not have';
    END IF;
  END IF;

  IF body ? 'backorders' THEN
    FOR listed IN SELECT jsonb_array_elements(body -> 'backorders') LOOP
      IF (listed -> 3)::boolean THEN
        INSERT INTO inventory.backorders (store_id, sku, ticket, order_id)
        VALUES (head.id, listed ->> 0, (listed -> 1)::bigint, listed ->> 2) ON CONFLICT DO NOTHING;
      ELSE
        DELETE FROM inventory.backorders
        WHERE store_id = head.id AND sku = listed ->> 0 AND ticket = (listed -> 1)::bigint;
      END IF;
    END LOOP;
  END IF;

  IF body ? 'records' THEN
    INSERT INTO inventory.records (store_id, name, created_at, record)
    SELECT head.id, item ->> 'name', happened, item -> 'record'
    FROM jsonb_array_elements(body -> 'records') AS item WHERE item ? 'is_new';
    FOR listed IN SELECT * FROM jsonb_array_elements(body -> 'records') WHERE NOT value ? 'is_new' LOOP
      IF listed -> 'record' = 'false' THEN
        DELETE FROM inventory.records WHERE store_id = head.id AND name = listed ->> 'name';
      ELSE
        INSERT INTO inventory.records (store_id, name, created_at, record)
        VALUES (head.id, listed ->> 'name', happened, listed -> 'record')
        ON CONFLICT (store_id, name) DO UPDATE SET record = excluded.record;
      END IF;
    END LOOP;
  END IF;

  size := body -> 'rows' -> 'events';
  IF size > 0 THEN
    -- A restore may have lost events that were heard. No store raises one a microsecond, so the
    -- clock is past all their numbers.
    SELECT origin INTO here FROM inventory.origin;
    IF head.origin IS DISTINCT FROM here THEN
      head.origin := here;
      jumped_from := head.last_event;
      head.last_event := greatest(jumped_from, extract(epoch FROM clock_timestamp()) * 1000000);
    END IF;
    INSERT INTO inventory.events (store_id, follows, first_id, last_id, at, has_alerts, items)
    VALUES (head.id, jumped_from, head.last_event + 1, head.last_event + size, happened,
      body ? 'has_alerts', convert_from(event_rows, 'UTF8'));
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
-- lock sees what the lock's last holder wrote. Taking the lock is a write, so even a call that
-- applies nothing returns only once the synchronous standbys have all that it vouches for.
CREATE FUNCTION inventory.commit_journal(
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
      WHERE kept.store_id = store AND kept.seq >= recalled_seq AND kept.token = ANY (claims));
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
      last_event = head.last_event, last_alert = head.last_alert, origin = head.origin,
      changed_at = now()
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
