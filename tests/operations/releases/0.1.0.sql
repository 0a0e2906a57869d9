--
-- PostgreSQL database dump
--

\restrict M41DX9vyBKanKWxELZOsrbL8GxHLnZVV9mki8prtf597jFUoabUWYWWbZdfLK3D

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: inventory; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA inventory;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: stores; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.stores (
    id bigint DEFAULT floor((random() * ('100000000000000'::numeric)::double precision)) NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    generation text DEFAULT gen_random_uuid() NOT NULL,
    start_seq bigint DEFAULT 0 NOT NULL,
    seq bigint DEFAULT 0 NOT NULL,
    token text DEFAULT gen_random_uuid() NOT NULL,
    at_ms bigint DEFAULT 0 NOT NULL,
    settings jsonb DEFAULT '{"rate_limit": 100, "last_ticket": 0, "rate_window_seconds": 60}'::jsonb NOT NULL,
    last_order bigint DEFAULT 0 NOT NULL,
    last_movement bigint DEFAULT 0 NOT NULL,
    last_event bigint DEFAULT 0 NOT NULL,
    last_alert bigint DEFAULT 0 NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='50');


--
-- Name: apply_entry(inventory.stores, bytea, bytea, bytea, bytea, jsonb); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.apply_entry(head inventory.stores, level_rows bytea, movement_rows bytea, order_rows bytea, event_rows bytea, body jsonb) RETURNS inventory.stores
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: cells(bytea, integer); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.cells(section bytea, expected integer) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  cells text[] := string_to_array(convert_from(section, 'UTF8'), E'\t', '');
BEGIN
  IF cardinality(cells) <> expected THEN
    RAISE 'the entry has % cells where % belong', cardinality(cells), expected;
  END IF;
  RETURN cells;
END
$$;


--
-- Name: clock(); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.clock() RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$SELECT statement_timestamp()$$;


--
-- Name: commit_entries(bigint, text, bigint, text[], boolean, bigint[], text[], text[], bytea[], bytea[], bytea[], bytea[], bytea[]); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.commit_entries(store bigint, recalled_generation text, recalled_seq bigint, claims text[], abandon boolean, seqs bigint[], entry_tokens text[], previous_tokens text[], levels bytea[], movements bytea[], orders bytea[], events bytea[], rests bytea[], OUT generation text, OUT seq bigint, OUT token text, OUT starting boolean, OUT held text[], OUT has_events boolean, OUT has_alerts boolean) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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


--
-- Name: create_store(text); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.create_store(store_name text) RETURNS bigint
    LANGUAGE sql
    AS $$
  WITH store AS (
    INSERT INTO inventory.stores (name) VALUES (store_name)
    ON CONFLICT (name) DO NOTHING RETURNING id
  ), location AS (
    INSERT INTO inventory.locations (store_id, code, number, priority, sellable, explicit_only)
    SELECT id, 'default', 1, 0, true, false FROM store
  ), cursor AS (
    INSERT INTO inventory.alert_cursors (store_id) SELECT id FROM store
  )
  SELECT id FROM store
$$;


--
-- Name: export_page(bigint, text, integer); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.export_page(store bigint, after_sku text, page_skus integer) RETURNS TABLE(last_sku text, levels json)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN QUERY
  SELECT max(page.sku), coalesce(json_agg(json_build_array(page.sku,
      coalesce(level.location, 'default'), coalesce(level.on_hand, 0), coalesce(level.reserved, 0))
    ORDER BY page.sku, level.location) FILTER (WHERE NOT page.policy ? 'components'), '[]')
  FROM (SELECT sku, policy FROM inventory.skus WHERE store_id = store AND sku > after_sku
        ORDER BY sku LIMIT page_skus) AS page
  LEFT JOIN LATERAL (
    SELECT location, on_hand, reserved FROM inventory.levels AS stored
    WHERE store_id = store AND sku = page.sku ORDER BY location
  ) AS level ON true;
END
$$;


--
-- Name: moved_since(bigint, bigint, text, text); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.moved_since(store bigint, since_ms bigint, wanted text, place text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    SET enable_sort TO 'off'
    AS $$
DECLARE
  since timestamptz := to_timestamp(since_ms / 1000.0);
  last_before bigint;
BEGIN
  -- A range of one SKU leaves the SKU's index as the only one that gives these orders.
  SELECT id INTO last_before FROM inventory.movements
  WHERE store_id = store AND sku >= wanted AND sku <= wanted AND at < since
  ORDER BY sku DESC, id DESC LIMIT 1;
  RETURN (
    SELECT jsonb_build_object('delta', coalesce(sum(on_hand_delta), 0))
    FROM (SELECT * FROM inventory.movements
          WHERE store_id = store AND (sku, id) > (wanted, coalesce(last_before, 0)) AND sku <= wanted
          ORDER BY sku, id) AS later
    WHERE location = place AND kind <> 'count' AND coalesce(shipped_at, at) >= since);
END
$$;


--
-- Name: other_record(bigint, text); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.other_record(store bigint, wanted text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  part text[] := string_to_array(substr(wanted, 3), E'\t');
BEGIN
  CASE left(wanted, 2)
    WHEN 'p:' THEN RETURN (
      SELECT jsonb_strip_nulls(jsonb_build_object('fingerprint', fingerprint, 'result', result))
      FROM inventory.operations WHERE store_id = store AND key = substr(wanted, 3));
    WHEN 't:' THEN RETURN inventory.store_record(store);
    WHEN 'c:' THEN RETURN inventory.purchases(store, part[1], part[2]);
    WHEN 'm:' THEN RETURN inventory.moved_since(store, part[1]::bigint, part[2], part[3]);
  END CASE;
END
$$;


--
-- Name: purchases(bigint, text, text); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.purchases(store bigint, customer text, wanted text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    SET enable_sort TO 'off'
    AS $_$
BEGIN
  RETURN (
    SELECT jsonb_build_object('orders', coalesce(jsonb_agg(
      jsonb_build_object('order_id', order_id, 'state', state, 'lines', lines)), '[]'))
    -- In an order that only the customer's index gives, however small the table was when planned.
    FROM (SELECT * FROM inventory.reservations WHERE store_id = store AND customer_id = customer
          ORDER BY number) AS theirs,
      jsonb_path_query_array(record::jsonb,
        '$.lines[*] ? (@.sku == $sku || @.components[*].sku == $sku)',
        jsonb_build_object('sku', wanted)) AS lines
    WHERE wanted = ANY (names)
      AND (state NOT IN ('expired', 'released') OR lines @? '$[*].fulfilled'));
END
$_$;


--
-- Name: recall(bigint, text[], text[]); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.recall(store bigint, skus text[], others text[], OUT generation text, OUT seq bigint, OUT token text, OUT starting boolean, OUT now_ms bigint, OUT records text) RETURNS record
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
  SELECT head.generation, head.seq, head.token, head.seq = head.start_seq, head.at_ms, (
    SELECT json_object_agg(wanted, CASE WHEN starts_with(wanted, 'o:')
      THEN (SELECT record FROM inventory.reservations
            WHERE store_id = store AND order_id = substr(wanted, 3))
      ELSE inventory.other_record(store, wanted)::text END)
    FROM unnest(others) AS wanted)
  INTO generation, seq, token, starting, now_ms, records
  FROM inventory.stores AS head WHERE head.id = store;
  now_ms := greatest(now_ms, floor(extract(epoch FROM inventory.clock()) * 1000)::bigint);
  IF skus <> '{}' THEN
    SELECT concat(left(json_object_agg('s:' || sku, record)::text, -1),
      coalesce(',' || substr(records, 2), '}'))
    INTO records FROM inventory.stock_records(store, skus);
  END IF;
  records := coalesce(records, '{}');
END
$$;


--
-- Name: standings(bigint, text[], text[], bigint, bigint); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.standings(store bigint, wanted text[], places text[], after_movement bigint, as_of_ms bigint) RETURNS json
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN (
    SELECT coalesce(json_agg(json_build_array(
      known.policy IS NOT NULL, coalesce(known.policy ? 'components', false), level.on_hand,
      CASE WHEN level.on_hand IS NULL THEN 0 ELSE (
        -- Comparing rows leaves the SKU's index as the only one that serves.
        SELECT coalesce(sum(on_hand_delta), 0) FROM inventory.movements
        WHERE store_id = store AND sku = asked.sku AND (sku, id) > (asked.sku, after_movement)
          AND location = asked.place) END,
      CASE WHEN as_of_ms IS NULL THEN 0 ELSE
        (inventory.moved_since(store, as_of_ms, asked.sku, asked.place) -> 'delta')::bigint END,
      coalesce(level.counted_ms > as_of_ms, false)) ORDER BY number), '[]')
    FROM unnest(wanted, places) WITH ORDINALITY AS asked (sku, place, number)
    LEFT JOIN LATERAL (
      SELECT policy FROM inventory.skus WHERE store_id = store AND sku = asked.sku LIMIT 1
    ) AS known ON true
    LEFT JOIN LATERAL (
      SELECT on_hand, counted_ms FROM inventory.levels
      WHERE known.policy IS NOT NULL AND store_id = store AND sku = asked.sku
        AND location = asked.place LIMIT 1
    ) AS level ON true);
END
$$;


--
-- Name: stock_records(bigint, text[]); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.stock_records(store bigint, wanted text[]) RETURNS TABLE(sku text, record text, components jsonb)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN QUERY
  SELECT asked, found.* FROM unnest(wanted) AS asked LEFT JOIN LATERAL (
    SELECT json_strip_nulls(json_build_object('policy', policy, 'backordered', backordered,
      'low', low, 'out', skus.out, 'kits', kits, 'cover', cover, 'levels', (
        SELECT coalesce(json_object_agg(location, json_build_object(
          'on_hand', on_hand, 'reserved', reserved, 'counted_ms', counted_ms)), '{}')
        FROM inventory.levels WHERE store_id = store AND levels.sku = asked)))::text,
      policy -> 'components'
    FROM inventory.skus WHERE store_id = store AND skus.sku = asked LIMIT 1) AS found ON true;
END
$$;


--
-- Name: store_record(bigint); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.store_record(store bigint) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
  SELECT jsonb_build_object('settings', settings, 'locations', (
    SELECT jsonb_agg(jsonb_strip_nulls(to_jsonb(locations)) - 'store_id' ORDER BY priority, number)
    FROM inventory.locations WHERE store_id = store))
  FROM inventory.stores WHERE id = store
$$;


--
-- Name: alembic_version; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.alembic_version (
    version_num character varying(32) NOT NULL
);


--
-- Name: alert_cursors; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.alert_cursors (
    store_id bigint NOT NULL,
    last_sent bigint DEFAULT 0 NOT NULL
);


--
-- Name: api_keys; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.api_keys (
    id text NOT NULL COLLATE pg_catalog."C",
    digest bytea NOT NULL,
    store_id bigint NOT NULL,
    role text NOT NULL,
    name text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone
);


--
-- Name: backorders; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.backorders (
    store_id bigint NOT NULL,
    sku text NOT NULL COLLATE pg_catalog."C",
    ticket bigint NOT NULL,
    order_id text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: deliveries; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.deliveries (
    webhook bigint NOT NULL,
    id bigint NOT NULL,
    message_id text NOT NULL,
    event_id bigint,
    type text NOT NULL,
    body bytea NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    status integer,
    error text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    attempted_at timestamp with time zone,
    next_attempt_at timestamp with time zone
);


--
-- Name: deliveries_id_seq; Type: SEQUENCE; Schema: inventory; Owner: -
--

ALTER TABLE inventory.deliveries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME inventory.deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: events; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.events (
    store_id bigint NOT NULL,
    last_id bigint NOT NULL,
    first_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    has_alerts boolean NOT NULL,
    items text NOT NULL
);
ALTER TABLE ONLY inventory.events ALTER COLUMN items SET STORAGE EXTERNAL;


--
-- Name: imports; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.imports (
    store_id bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL,
    locations text[] NOT NULL,
    last_priority integer NOT NULL,
    last_movement bigint NOT NULL,
    total_rows integer NOT NULL,
    done_rows integer DEFAULT 0 NOT NULL,
    report bytea
);


--
-- Name: levels; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.levels (
    store_id bigint NOT NULL,
    sku text NOT NULL COLLATE pg_catalog."C",
    location text NOT NULL COLLATE pg_catalog."C",
    on_hand bigint NOT NULL,
    reserved bigint NOT NULL,
    counted_ms bigint,
    short boolean GENERATED ALWAYS AS ((on_hand < reserved)) STORED NOT NULL,
    CONSTRAINT levels_on_hand_check CHECK ((on_hand >= 0)),
    CONSTRAINT levels_reserved_check CHECK ((reserved >= 0))
)
WITH (fillfactor='80');


--
-- Name: locations; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.locations (
    store_id bigint NOT NULL,
    code text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    priority integer NOT NULL,
    name text,
    sellable boolean NOT NULL,
    explicit_only boolean NOT NULL
);


--
-- Name: movements; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.movements (
    store_id bigint NOT NULL,
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    on_hand_delta bigint NOT NULL,
    reserved_delta bigint NOT NULL,
    sku text NOT NULL COLLATE pg_catalog."C",
    location text COLLATE pg_catalog."C",
    kind text NOT NULL,
    order_id text COLLATE pg_catalog."C",
    reason text,
    actor text NOT NULL,
    shipped_at timestamp with time zone
);


--
-- Name: operations; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.operations (
    store_id bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    fingerprint text NOT NULL,
    result jsonb
);


--
-- Name: reservations; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.reservations (
    store_id bigint NOT NULL,
    order_id text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    expires_at timestamp with time zone,
    state text NOT NULL COLLATE pg_catalog."C",
    customer_id text COLLATE pg_catalog."C",
    movement_ids int8multirange NOT NULL,
    names text[] NOT NULL COLLATE pg_catalog."C",
    record text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='200000');


--
-- Name: sessions; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.sessions (
    digest bytea NOT NULL,
    key_id text NOT NULL COLLATE pg_catalog."C",
    expires_at timestamp with time zone NOT NULL
);


--
-- Name: skus; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.skus (
    store_id bigint NOT NULL,
    sku text NOT NULL COLLATE pg_catalog."C",
    policy jsonb NOT NULL,
    backordered bigint,
    low boolean,
    "out" boolean,
    kits integer,
    cover jsonb,
    CONSTRAINT skus_backordered_check CHECK ((backordered > 0))
);


--
-- Name: tokens; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.tokens (
    store_id bigint NOT NULL,
    seq bigint NOT NULL,
    token text NOT NULL,
    committed_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: webhooks; Type: TABLE; Schema: inventory; Owner: -
--

CREATE TABLE inventory.webhooks (
    key bigint NOT NULL,
    store_id bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    types text[] NOT NULL,
    alerts_only boolean NOT NULL,
    secret text NOT NULL,
    "position" bigint NOT NULL,
    lost_through bigint,
    sender text,
    leased_until timestamp with time zone DEFAULT now() NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='50');


--
-- Name: webhooks_key_seq; Type: SEQUENCE; Schema: inventory; Owner: -
--

ALTER TABLE inventory.webhooks ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME inventory.webhooks_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Data for Name: alembic_version; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.alembic_version (version_num) FROM stdin;
0001
\.


--
-- Data for Name: alert_cursors; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.alert_cursors (store_id, last_sent) FROM stdin;
98324564923977	14
\.


--
-- Data for Name: api_keys; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.api_keys (id, digest, store_id, role, name, created_at, revoked_at) FROM stdin;
key_677b97791fdc	\\xc254c814ec8a531b55379cde2afe8849cbe33eb805b68b56850a8dfd44338ad3	98324564923977	admin	INVENTORY_ADMIN_KEY	2027-01-02 18:11:30.650125+00	\N
\.


--
-- Data for Name: backorders; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.backorders (store_id, sku, ticket, order_id) FROM stdin;
98324564923977	C	1	waiting
\.


--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.deliveries (webhook, id, message_id, event_id, type, body, attempts, status, error, created_at, attempted_at, next_attempt_at) FROM stdin;
\.


--
-- Data for Name: events; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.events (store_id, last_id, first_id, at, has_alerts, items) FROM stdin;
98324564923977	2	1	2027-01-02 18:11:32.181+00	f	stock\tA\t20\nstock\tB/é\t5
98324564923977	3	3	2027-01-02 18:11:32.189+00	f	stock\tA\t20
98324564923977	4	4	2027-01-02 18:11:32.193+00	f	stock\tC\t1
98324564923977	5	5	2027-01-02 18:11:32.197+00	f	stock\tA\t19
98324564923977	6	6	2027-01-02 18:11:32.2+00	f	stock\tC\t1
98324564923977	9	7	2027-01-02 18:11:32.21+00	f	held\theld\nstock\tA\t17\nstock\tB/é\t4
98324564923977	11	10	2027-01-02 18:11:32.214+00	f	held\tcollect\nstock\tA\t16
98324564923977	14	12	2027-01-02 18:11:32.218+00	t	confirmed\twaiting\n{"threshold":10,"type":"stock.out","stock":-2,"sku":"C"}\nstock\tC\t-2
98324564923977	16	15	2027-01-02 18:11:32.229+00	f	confirmed\tpart-shipped\nstock\tA\t13
98324564923977	18	17	2027-01-02 18:11:32.241+00	f	shipped\tpart-shipped\nstock\tA\t13
98324564923977	20	19	2027-01-02 18:11:32.248+00	f	returned\tpart-shipped\nstock\tA\t14
98324564923977	22	21	2027-01-02 18:11:32.255+00	f	held\treleased\nstock\tA\t13
98324564923977	24	23	2027-01-02 18:11:32.258+00	f	released\treleased\nstock\tA\t14
98324564923977	26	25	2027-01-02 18:11:32.262+00	f	held\texpired\nstock\tA\t13
98324564923977	28	27	2027-01-02 18:11:33.272+00	f	expired\texpired\nstock\tA\t14
\.


--
-- Data for Name: imports; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.imports (store_id, id, fingerprint, locations, last_priority, last_movement, total_rows, done_rows, report) FROM stdin;
\.


--
-- Data for Name: levels; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.levels (store_id, sku, location, on_hand, reserved, counted_ms) FROM stdin;
98324564923977	B/é	default	5	1	\N
98324564923977	A	shop	3	1	\N
98324564923977	C	default	1	1	1798913492193
98324564923977	A	default	15	3	\N
\.


--
-- Data for Name: locations; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.locations (store_id, code, number, priority, name, sellable, explicit_only) FROM stdin;
98324564923977	default	1	0	\N	t	f
98324564923977	shop	2	1	Café	t	t
\.


--
-- Data for Name: movements; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.movements (store_id, id, at, on_hand_delta, reserved_delta, sku, location, kind, order_id, reason, actor, shipped_at) FROM stdin;
98324564923977	1	2027-01-02 18:11:32.181+00	20	0	A	default	restock	\N	PO 1	key_677b97791fdc	\N
98324564923977	2	2027-01-02 18:11:32.181+00	5	0	B/é	default	restock	\N	PO 1	key_677b97791fdc	\N
98324564923977	3	2027-01-02 18:11:32.189+00	-3	0	A	default	transfer	\N	\N	key_677b97791fdc	\N
98324564923977	4	2027-01-02 18:11:32.189+00	3	0	A	shop	transfer	\N	\N	key_677b97791fdc	\N
98324564923977	5	2027-01-02 18:11:32.193+00	1	0	C	default	count	\N	\N	key_677b97791fdc	\N
98324564923977	6	2027-01-02 18:11:32.197+00	-1	0	A	default	adjust	\N	\N	key_677b97791fdc	\N
98324564923977	7	2027-01-02 18:11:32.21+00	0	2	A	default	reserve	held	\N	key_677b97791fdc	\N
98324564923977	8	2027-01-02 18:11:32.21+00	0	1	B/é	default	reserve	held	\N	key_677b97791fdc	\N
98324564923977	9	2027-01-02 18:11:32.214+00	0	1	A	shop	reserve	collect	\N	key_677b97791fdc	\N
98324564923977	10	2027-01-02 18:11:32.218+00	0	1	C	default	reserve	waiting	\N	key_677b97791fdc	\N
98324564923977	11	2027-01-02 18:11:32.218+00	0	2	C	\N	reserve	waiting	\N	key_677b97791fdc	\N
98324564923977	12	2027-01-02 18:11:32.229+00	0	3	A	default	reserve	part-shipped	\N	key_677b97791fdc	\N
98324564923977	13	2027-01-02 18:11:32.241+00	-2	-2	A	default	fulfil	part-shipped	\N	key_677b97791fdc	\N
98324564923977	14	2027-01-02 18:11:32.248+00	1	0	A	default	return	part-shipped	\N	key_677b97791fdc	\N
98324564923977	15	2027-01-02 18:11:32.255+00	0	1	A	default	reserve	released	\N	key_677b97791fdc	\N
98324564923977	16	2027-01-02 18:11:32.258+00	0	-1	A	default	release	released	\N	key_677b97791fdc	\N
98324564923977	17	2027-01-02 18:11:32.262+00	0	1	A	default	reserve	expired	\N	key_677b97791fdc	\N
98324564923977	18	2027-01-02 18:11:33.272+00	0	-1	A	default	expire	expired	\N	sweeper	\N
\.


--
-- Data for Name: operations; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.operations (store_id, key, fingerprint, result) FROM stdin;
98324564923977	restock\tr	63bf60b53111a75babdb54ea	\N
98324564923977	transfer\tt	5a274fa7a260af9dda6486d1	\N
98324564923977	count\tc	74a44b685e965307dc147623	{"changed": 1}
98324564923977	adjust\ta	82e9850a1a7dd4ecbc027f8b	\N
98324564923977	fulfil\tpart-shipped\tf	c6747e67c577b5045836892c	\N
98324564923977	take_back\tpart-shipped\tr	481d07fa6facfa40e704a53b	\N
\.


--
-- Data for Name: reservations; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.reservations (store_id, order_id, number, expires_at, state, customer_id, movement_ids, names, record) FROM stdin;
98324564923977	held	1	2027-02-01 18:11:32.21+00	held	\N	{[7,9)}	{KIT,A,B/é," default",POST}	{"lines":[{"quantity":1,"components":[{"quantity":2,"sku":"A"},{"quantity":1,"sku":"B\\/é"}],"sku":"KIT","allocations":[{"location":"default","quantity":1}]},{"quantity":1,"sku":"POST","untracked":true}],"fingerprint":"73debfccb8fbef53876c0866","expires_ms":1801505492210,"order_id":"held","version":1,"created_ms":1798913492210,"ttl_ms":2592000000,"state":"held"}
98324564923977	collect	2	2027-02-01 18:11:32.214+00	held	\N	{[9,10)}	{A," shop"}	{"lines":[{"quantity":1,"sku":"A","allocations":[{"location":"shop","quantity":1}]}],"locations":["shop"],"split":false,"fingerprint":"f9fb28f26d8f5286095e51ab","expires_ms":1801505492214,"order_id":"collect","version":1,"created_ms":1798913492214,"ttl_ms":2592000000,"state":"held"}
98324564923977	waiting	3	\N	confirmed	c	{[10,12)}	{C," default"}	{"lines":[{"quantity":3,"waiting":[{"ticket":1,"quantity":2}],"backordered":2,"sku":"C","allocations":[{"location":"default","quantity":1}]}],"fingerprint":"9e664d95b212fc4a695009f1","order_id":"waiting","version":1,"customer_id":"c","ttl_ms":2592000000,"created_ms":1798913492218,"state":"confirmed"}
98324564923977	part-shipped	4	\N	confirmed	\N	{[12,15)}	{A," default"}	{"lines":[{"quantity":3,"returned":1,"fulfilled":2,"sku":"A","allocations":[{"location":"default","quantity":1}]}],"fingerprint":"222e9e83e65069a40ad037c5","ttl_ms":2592000000,"version":3,"lock":{"token":"e3b98a4da31a127d4bde6e43033f66ba274cab0eb7eb1c70ec41402bf6273dd8","expires_ms":1801505492252},"created_ms":1798913492229,"order_id":"part-shipped","state":"confirmed","fence":1}
98324564923977	released	5	\N	released	\N	{[15,17)}	{A}	{"order_id":"released","lines":[{"quantity":1,"sku":"A"}],"version":2,"state":"released","fingerprint":"f40d10e5fc500013c096c7c2","ttl_ms":2592000000,"created_ms":1798913492255}
98324564923977	expired	6	2027-01-02 18:11:33.262+00	expired	\N	{[17,19)}	{A}	{"order_id":"expired","lines":[{"quantity":1,"sku":"A"}],"version":2,"state":"expired","fingerprint":"8f53d84f4099c96908840005","expires_ms":1798913493262,"ttl_ms":1000,"created_ms":1798913492262}
\.


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.sessions (digest, key_id, expires_at) FROM stdin;
\.


--
-- Data for Name: skus; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.skus (store_id, sku, policy, backordered, low, "out", kits, cover) FROM stdin;
98324564923977	KIT	{"components": [{"sku": "A", "quantity": 2}, {"sku": "B/é", "quantity": 1}], "low_stock_threshold": 10}	\N	\N	\N	\N	\N
98324564923977	A	{"low_stock_threshold": 10}	\N	\N	\N	1	\N
98324564923977	B/é	{"low_stock_threshold": 10}	\N	t	\N	1	\N
98324564923977	POST	{"tracked": false, "low_stock_threshold": 10}	\N	\N	\N	\N	\N
98324564923977	C	{"backorder_limit": 5, "max_per_customer": 4, "low_stock_threshold": 10}	2	t	t	\N	\N
\.


--
-- Data for Name: stores; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.stores (id, name, generation, start_seq, seq, token, at_ms, settings, last_order, last_movement, last_event, last_alert, changed_at) FROM stdin;
98324564923977	default	71b1e013-d81a-4cf1-afff-d00fab7e2a36	0	20	d86f28ccf020b43645d2d0b5	1798913493272	{"rate_limit": 7, "last_ticket": 1, "rate_window_seconds": 60}	6	18	28	14	2027-01-02 18:11:33.273669+00
\.


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.tokens (store_id, seq, token, committed_at) FROM stdin;
98324564923977	1	57a10e301d39a50f4634106a	2027-01-02 18:11:32.17139+00
98324564923977	2	3ba62be983bab91f16b9fe90	2027-01-02 18:11:32.179401+00
98324564923977	3	d54bb17c8817dd018d4c7505	2027-01-02 18:11:32.184334+00
98324564923977	4	c5cc716ceb83f399969ad1e4	2027-01-02 18:11:32.191105+00
98324564923977	5	14cc2225efdb22230d196317	2027-01-02 18:11:32.194687+00
98324564923977	6	ce6ae429f3ed7efd70d760a9	2027-01-02 18:11:32.198009+00
98324564923977	7	5837798d3b8cec377ffa8cc8	2027-01-02 18:11:32.201774+00
98324564923977	8	27878bba6d2bd504867e1a86	2027-01-02 18:11:32.205263+00
98324564923977	9	ccaa6cfbea09f0adfc13d823	2027-01-02 18:11:32.208594+00
98324564923977	10	c6c3a1457629a2e07c05a358	2027-01-02 18:11:32.211651+00
98324564923977	11	af4dbc6faf015cf37d9da417	2027-01-02 18:11:32.21538+00
98324564923977	12	d6b901f44b5c247922ba95a4	2027-01-02 18:11:32.220294+00
98324564923977	13	d5895a8b83333c6da359daa2	2027-01-02 18:11:32.230394+00
98324564923977	14	e62437f0afd6d61ece152e99	2027-01-02 18:11:32.243586+00
98324564923977	15	1bd7da9816d31c678a065a76	2027-01-02 18:11:32.249259+00
98324564923977	16	8116e89f4c81bdce62b81b5b	2027-01-02 18:11:32.253106+00
98324564923977	17	0c72d0eee63a639a842fb328	2027-01-02 18:11:32.256318+00
98324564923977	18	6e9fff363f094ff8087553f5	2027-01-02 18:11:32.259925+00
98324564923977	19	ca4e3c88e92ac11a546af3c0	2027-01-02 18:11:32.263959+00
98324564923977	20	d86f28ccf020b43645d2d0b5	2027-01-02 18:11:33.273669+00
\.


--
-- Data for Name: webhooks; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.webhooks (key, store_id, id, url, types, alerts_only, secret, "position", lost_through, sender, leased_until, created_at) FROM stdin;
\.


--
-- Name: deliveries_id_seq; Type: SEQUENCE SET; Schema: inventory; Owner: -
--

SELECT pg_catalog.setval('inventory.deliveries_id_seq', 1, false);


--
-- Name: webhooks_key_seq; Type: SEQUENCE SET; Schema: inventory; Owner: -
--

SELECT pg_catalog.setval('inventory.webhooks_key_seq', 1, false);


--
-- Name: alembic_version alembic_version_pkc; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


--
-- Name: alert_cursors alert_cursors_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.alert_cursors
    ADD CONSTRAINT alert_cursors_pkey PRIMARY KEY (store_id);


--
-- Name: api_keys api_keys_digest_key; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.api_keys
    ADD CONSTRAINT api_keys_digest_key UNIQUE (digest);


--
-- Name: api_keys api_keys_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);


--
-- Name: backorders backorders_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.backorders
    ADD CONSTRAINT backorders_pkey PRIMARY KEY (store_id, sku, ticket);


--
-- Name: deliveries deliveries_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (webhook, id);


--
-- Name: events events_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (store_id, last_id);


--
-- Name: imports imports_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.imports
    ADD CONSTRAINT imports_pkey PRIMARY KEY (store_id, id);


--
-- Name: levels levels_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.levels
    ADD CONSTRAINT levels_pkey PRIMARY KEY (store_id, sku, location);


--
-- Name: locations locations_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.locations
    ADD CONSTRAINT locations_pkey PRIMARY KEY (store_id, code);


--
-- Name: movements movements_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.movements
    ADD CONSTRAINT movements_pkey PRIMARY KEY (store_id, id);


--
-- Name: operations operations_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (store_id, key);


--
-- Name: reservations reservations_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.reservations
    ADD CONSTRAINT reservations_pkey PRIMARY KEY (store_id, order_id);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (digest);


--
-- Name: skus skus_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.skus
    ADD CONSTRAINT skus_pkey PRIMARY KEY (store_id, sku);


--
-- Name: stores stores_name_key; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.stores
    ADD CONSTRAINT stores_name_key UNIQUE (name);


--
-- Name: stores stores_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.stores
    ADD CONSTRAINT stores_pkey PRIMARY KEY (id);


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (store_id, seq);


--
-- Name: webhooks webhooks_pkey; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (key);


--
-- Name: webhooks webhooks_store_id_id_key; Type: CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.webhooks
    ADD CONSTRAINT webhooks_store_id_id_key UNIQUE (store_id, id);


--
-- Name: deliveries_by_age; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX deliveries_by_age ON inventory.deliveries USING btree (created_at);


--
-- Name: deliveries_pending; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX deliveries_pending ON inventory.deliveries USING btree (webhook, id) WHERE (next_attempt_at IS NOT NULL);


--
-- Name: events_with_alerts; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX events_with_alerts ON inventory.events USING btree (store_id, last_id) WHERE has_alerts;


--
-- Name: levels_by_location; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX levels_by_location ON inventory.levels USING btree (location, store_id, sku);


--
-- Name: levels_short; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX levels_short ON inventory.levels USING btree (store_id, sku) WHERE short;


--
-- Name: movements_by_kind; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX movements_by_kind ON inventory.movements USING btree (store_id, kind, id) WHERE (order_id IS NULL);


--
-- Name: movements_by_sku; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX movements_by_sku ON inventory.movements USING btree (store_id, sku, id);


--
-- Name: movements_without_order; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX movements_without_order ON inventory.movements USING btree (store_id, sku, id) WHERE (order_id IS NULL);


--
-- Name: reservations_by_customer; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX reservations_by_customer ON inventory.reservations USING btree (store_id, customer_id, number) WHERE (customer_id IS NOT NULL);


--
-- Name: reservations_by_state; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX reservations_by_state ON inventory.reservations USING btree (store_id, state, number) WHERE (state = ANY (ARRAY['held'::text, 'confirmed'::text, 'expired'::text, 'fulfilled'::text, 'released'::text]));


--
-- Name: reservations_closed; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX reservations_closed ON inventory.reservations USING gin (names) WITH (gin_pending_list_limit='512') WHERE (state = ANY (ARRAY['expired'::text, 'fulfilled'::text, 'released'::text]));


--
-- Name: reservations_due; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX reservations_due ON inventory.reservations USING btree (expires_at, store_id) WHERE (state = 'held'::text);


--
-- Name: reservations_open; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX reservations_open ON inventory.reservations USING gin (names) WITH (gin_pending_list_limit='512') WHERE (state = ANY (ARRAY['held'::text, 'confirmed'::text]));


--
-- Name: skus_low; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX skus_low ON inventory.skus USING btree (store_id, sku) WHERE low;


--
-- Name: skus_out; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX skus_out ON inventory.skus USING btree (store_id, sku) WHERE "out";


--
-- Name: skus_to_cover; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX skus_to_cover ON inventory.skus USING btree (store_id, sku) WHERE (cover IS NOT NULL);


--
-- Name: api_keys api_keys_store_id_fkey; Type: FK CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.api_keys
    ADD CONSTRAINT api_keys_store_id_fkey FOREIGN KEY (store_id) REFERENCES inventory.stores(id);


--
-- Name: deliveries deliveries_webhook_fkey; Type: FK CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.deliveries
    ADD CONSTRAINT deliveries_webhook_fkey FOREIGN KEY (webhook) REFERENCES inventory.webhooks(key) ON DELETE CASCADE;


--
-- Name: sessions sessions_key_id_fkey; Type: FK CONSTRAINT; Schema: inventory; Owner: -
--

ALTER TABLE ONLY inventory.sessions
    ADD CONSTRAINT sessions_key_id_fkey FOREIGN KEY (key_id) REFERENCES inventory.api_keys(id) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--

\unrestrict M41DX9vyBKanKWxELZOsrbL8GxHLnZVV9mki8prtf597jFUoabUWYWWbZdfLK3D

