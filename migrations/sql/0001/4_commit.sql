-- Writes one entry's body, which lua/lib/entry.lua describes. It holds each key at most once.
-- Rows are found one by one and updated by their ctid. An upsert costs half as much again, and a
-- join would be planned once, perhaps to read every row of the store.
CREATE FUNCTION inventory.apply_entry(head inventory.stores, body jsonb) RETURNS inventory.stores
LANGUAGE plpgsql AS $$
DECLARE
  happened timestamptz := to_timestamp((body -> 'at_ms')::bigint / 1000.0);
  moved int8multirange := '{}';
  waiting jsonb;
  written bigint;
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

  IF body ? 'levels' THEN
    UPDATE inventory.levels
    SET on_hand = (item -> 2)::bigint, reserved = (item -> 3)::bigint, counted_ms = (item -> 4)::bigint
    FROM (SELECT item, (SELECT ctid FROM inventory.levels WHERE store_id = head.id
                        AND sku = item ->> 0 AND location = item ->> 1) AS place
          FROM jsonb_array_elements(body -> 'levels') AS item OFFSET 0) AS changed
    WHERE levels.ctid = changed.place;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written < jsonb_array_length(body -> 'levels') THEN
      INSERT INTO inventory.levels (store_id, sku, location, on_hand, reserved, counted_ms)
      SELECT head.id, item ->> 0, item ->> 1, (item -> 2)::bigint, (item -> 3)::bigint,
        (item -> 4)::bigint
      FROM jsonb_array_elements(body -> 'levels') AS item ON CONFLICT DO NOTHING;
    END IF;
  END IF;

  IF body ? 'movements' THEN
    INSERT INTO inventory.movements (store_id, id, at, sku, location, kind, on_hand_delta,
      reserved_delta, order_id, reason, actor, shipped_at)
    SELECT head.id, head.last_movement + number, happened, item ->> 0, item ->> 1, item ->> 2,
      (item -> 3)::bigint, (item -> 4)::bigint, item ->> 5, item ->> 6, item ->> 7,
      to_timestamp((item -> 8)::float8 / 1000)
    FROM jsonb_array_elements(body -> 'movements') WITH ORDINALITY AS listed (item, number);
    moved := int8multirange(int8range(head.last_movement,
      head.last_movement + jsonb_array_length(body -> 'movements'), '(]'));
    head.last_movement := upper(moved) - 1;
  END IF;

  IF body ? 'orders' AND body ? 'orders_are_new' THEN
    INSERT INTO inventory.reservations
      (store_id, order_id, number, state, customer_id, expires_at, movement_ids, record)
    SELECT head.id, item ->> 'order_id', head.last_order + number, item ->> 'state',
      item ->> 'customer_id', to_timestamp((item -> 'expires_ms')::float8 / 1000), moved, item
    FROM jsonb_array_elements(body -> 'orders') WITH ORDINALITY AS listed (item, number);
    head.last_order := head.last_order + jsonb_array_length(body -> 'orders');
  ELSIF body ? 'orders' THEN
    UPDATE inventory.reservations
    SET state = item ->> 'state', customer_id = item ->> 'customer_id', record = item,
      expires_at = to_timestamp((item -> 'expires_ms')::float8 / 1000),
      movement_ids = movement_ids + moved
    FROM (SELECT item, (SELECT ctid FROM inventory.reservations WHERE store_id = head.id
                        AND order_id = item ->> 'order_id') AS place
          FROM jsonb_array_elements(body -> 'orders') AS item OFFSET 0) AS changed
    WHERE reservations.ctid = changed.place;
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written < jsonb_array_length(body -> 'orders') THEN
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
      token = head.token, at_ms = head.at_ms, settings = head.settings,
      last_order = head.last_order, last_movement = head.last_movement,
      last_event = head.last_event, last_alert = head.last_alert, changed_at = now()
    WHERE id = store;
  END IF;

  RETURN QUERY SELECT head.generation, head.seq, head.token, head.seq = head.start_seq, held,
    head.last_event > locked.last_event, head.last_alert > locked.last_alert;
END
$$;
