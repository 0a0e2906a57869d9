--
-- PostgreSQL database dump
--

\restrict MN8IARyR9e6pQgybq4RTd7c8WCEXXD4KRc925KBCY3Q78JlHafXJUcGQ76rahHL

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
-- Name: apply_entry(inventory.stores, jsonb); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.apply_entry(head inventory.stores, body jsonb) RETURNS inventory.stores
    LANGUAGE plpgsql
    AS $$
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


--
-- Name: clock(); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.clock() RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$SELECT statement_timestamp()$$;


--
-- Name: commit_entries(bigint, text, bigint, bigint[], text[], text[], bytea[], text[], boolean); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.commit_entries(store bigint, recalled_generation text, recalled_seq bigint, seqs bigint[], entry_tokens text[], previous_tokens text[], bodies bytea[], claims text[], abandon boolean) RETURNS TABLE(generation text, seq bigint, token text, starting boolean, held text[], has_events boolean, has_alerts boolean)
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
-- Name: order_names(jsonb); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.order_names(record jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT jsonb_path_query_array(record, 'strict $.lines.**{2 to 4} ? (@.type() == "string")')
$_$;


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
      jsonb_path_query_array(record, '$.lines[*] ? (@.sku == $sku || @.components[*].sku == $sku)',
        jsonb_build_object('sku', wanted)) AS lines
    WHERE lines <> '[]'
      AND (state NOT IN ('expired', 'released') OR lines @? '$[*].fulfilled'));
END
$_$;


--
-- Name: recall(bigint, text[]); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.recall(store bigint, names text[]) RETURNS TABLE(generation text, seq bigint, token text, starting boolean, now_ms bigint, records text)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
BEGIN
  RETURN QUERY
  SELECT head.generation, head.seq, head.token, head.seq = head.start_seq,
    greatest(head.at_ms, floor(extract(epoch FROM inventory.clock()) * 1000)::bigint),
    (SELECT coalesce(json_object_agg(wanted, (CASE left(wanted, 2)
        WHEN 'o:' THEN (SELECT record FROM inventory.reservations
                        WHERE store_id = store AND order_id = substr(wanted, 3))
        WHEN 'p:' THEN (SELECT jsonb_strip_nulls(jsonb_build_object(
                          'fingerprint', fingerprint, 'result', result))
                        FROM inventory.operations
                        WHERE store_id = store AND key = substr(wanted, 3))
        WHEN 's:' THEN inventory.stock_record(store, substr(wanted, 3))
        WHEN 't:' THEN inventory.store_record(store)
        WHEN 'c:' THEN inventory.purchases(store,
          split_part(substr(wanted, 3), E'\t', 1), split_part(wanted, E'\t', 2))
        WHEN 'm:' THEN inventory.moved_since(store,
          split_part(substr(wanted, 3), E'\t', 1)::bigint,
          split_part(wanted, E'\t', 2), split_part(wanted, E'\t', 3))
      END)::text)::text, '{}')
     FROM unnest(names) AS wanted)
  FROM inventory.stores AS head WHERE head.id = store;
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
-- Name: stock_record(bigint, text); Type: FUNCTION; Schema: inventory; Owner: -
--

CREATE FUNCTION inventory.stock_record(store bigint, wanted text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
  RETURN (
    SELECT jsonb_strip_nulls(to_jsonb(skus)) - 'store_id' - 'sku' || jsonb_build_object('levels', (
      SELECT coalesce(jsonb_object_agg(location, jsonb_strip_nulls(jsonb_build_object(
        'on_hand', on_hand, 'reserved', reserved, 'counted_ms', counted_ms))), '{}')
      FROM inventory.levels WHERE store_id = store AND sku = wanted))
    FROM inventory.skus WHERE store_id = store AND sku = wanted);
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
    items jsonb NOT NULL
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
    record jsonb NOT NULL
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
38938913506570	14
\.


--
-- Data for Name: api_keys; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.api_keys (id, digest, store_id, role, name, created_at, revoked_at) FROM stdin;
key_6bcca85cdd10	\\xc254c814ec8a531b55379cde2afe8849cbe33eb805b68b56850a8dfd44338ad3	38938913506570	admin	INVENTORY_ADMIN_KEY	2027-01-02 16:31:33.453104+00	\N
\.


--
-- Data for Name: backorders; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.backorders (store_id, sku, ticket, order_id) FROM stdin;
38938913506570	C	1	waiting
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
38938913506570	2	1	2027-01-02 16:31:35.352+00	f	[["A", 20], ["B/é", 5]]
38938913506570	3	3	2027-01-02 16:31:35.363+00	f	[["A", 20]]
38938913506570	4	4	2027-01-02 16:31:35.368+00	f	[["C", 1]]
38938913506570	5	5	2027-01-02 16:31:35.372+00	f	[["A", 19]]
38938913506570	6	6	2027-01-02 16:31:35.377+00	f	[["C", 1]]
38938913506570	9	7	2027-01-02 16:31:35.4+00	f	[["held", "held"], ["A", 17], ["B/é", 4]]
38938913506570	11	10	2027-01-02 16:31:35.406+00	f	[["held", "collect"], ["A", 16]]
38938913506570	14	12	2027-01-02 16:31:35.412+00	t	[["confirmed", "waiting"], {"sku": "C", "type": "stock.out", "stock": -2, "threshold": 10}, ["C", -2]]
38938913506570	16	15	2027-01-02 16:31:35.433+00	f	[["confirmed", "part-shipped"], ["A", 13]]
38938913506570	18	17	2027-01-02 16:31:35.444+00	f	[["shipped", "part-shipped"], ["A", 13]]
38938913506570	20	19	2027-01-02 16:31:35.449+00	f	[["returned", "part-shipped"], ["A", 14]]
38938913506570	22	21	2027-01-02 16:31:35.457+00	f	[["held", "released"], ["A", 13]]
38938913506570	24	23	2027-01-02 16:31:35.461+00	f	[["released", "released"], ["A", 14]]
38938913506570	26	25	2027-01-02 16:31:35.466+00	f	[["held", "expired"], ["A", 13]]
38938913506570	28	27	2027-01-02 16:31:36.479+00	f	[["expired", "expired"], ["A", 14]]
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
38938913506570	B/é	default	5	1	\N
38938913506570	A	shop	3	1	\N
38938913506570	C	default	1	1	1798907495368
38938913506570	A	default	15	3	\N
\.


--
-- Data for Name: locations; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.locations (store_id, code, number, priority, name, sellable, explicit_only) FROM stdin;
38938913506570	default	1	0	\N	t	f
38938913506570	shop	2	1	Café	t	t
\.


--
-- Data for Name: movements; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.movements (store_id, id, at, on_hand_delta, reserved_delta, sku, location, kind, order_id, reason, actor, shipped_at) FROM stdin;
38938913506570	1	2027-01-02 16:31:35.352+00	20	0	A	default	restock	\N	PO 1	key_6bcca85cdd10	\N
38938913506570	2	2027-01-02 16:31:35.352+00	5	0	B/é	default	restock	\N	PO 1	key_6bcca85cdd10	\N
38938913506570	3	2027-01-02 16:31:35.363+00	-3	0	A	default	transfer	\N	\N	key_6bcca85cdd10	\N
38938913506570	4	2027-01-02 16:31:35.363+00	3	0	A	shop	transfer	\N	\N	key_6bcca85cdd10	\N
38938913506570	5	2027-01-02 16:31:35.368+00	1	0	C	default	count	\N	\N	key_6bcca85cdd10	\N
38938913506570	6	2027-01-02 16:31:35.372+00	-1	0	A	default	adjust	\N	\N	key_6bcca85cdd10	\N
38938913506570	7	2027-01-02 16:31:35.4+00	0	2	A	default	reserve	held	\N	key_6bcca85cdd10	\N
38938913506570	8	2027-01-02 16:31:35.4+00	0	1	B/é	default	reserve	held	\N	key_6bcca85cdd10	\N
38938913506570	9	2027-01-02 16:31:35.406+00	0	1	A	shop	reserve	collect	\N	key_6bcca85cdd10	\N
38938913506570	10	2027-01-02 16:31:35.412+00	0	1	C	default	reserve	waiting	\N	key_6bcca85cdd10	\N
38938913506570	11	2027-01-02 16:31:35.412+00	0	2	C	\N	reserve	waiting	\N	key_6bcca85cdd10	\N
38938913506570	12	2027-01-02 16:31:35.433+00	0	3	A	default	reserve	part-shipped	\N	key_6bcca85cdd10	\N
38938913506570	13	2027-01-02 16:31:35.444+00	-2	-2	A	default	fulfil	part-shipped	\N	key_6bcca85cdd10	\N
38938913506570	14	2027-01-02 16:31:35.449+00	1	0	A	default	return	part-shipped	\N	key_6bcca85cdd10	\N
38938913506570	15	2027-01-02 16:31:35.457+00	0	1	A	default	reserve	released	\N	key_6bcca85cdd10	\N
38938913506570	16	2027-01-02 16:31:35.461+00	0	-1	A	default	release	released	\N	key_6bcca85cdd10	\N
38938913506570	17	2027-01-02 16:31:35.466+00	0	1	A	default	reserve	expired	\N	key_6bcca85cdd10	\N
38938913506570	18	2027-01-02 16:31:36.479+00	0	-1	A	default	expire	expired	\N	sweeper	\N
\.


--
-- Data for Name: operations; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.operations (store_id, key, fingerprint, result) FROM stdin;
38938913506570	restock\tr	63bf60b53111a75babdb54ea	\N
38938913506570	transfer\tt	5a274fa7a260af9dda6486d1	\N
38938913506570	count\tc	74a44b685e965307dc147623	{"changed": 1}
38938913506570	adjust\ta	82e9850a1a7dd4ecbc027f8b	\N
38938913506570	fulfil\tpart-shipped\tf	c6747e67c577b5045836892c	\N
38938913506570	take_back\tpart-shipped\tr	481d07fa6facfa40e704a53b	\N
\.


--
-- Data for Name: reservations; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.reservations (store_id, order_id, number, expires_at, state, customer_id, movement_ids, record) FROM stdin;
38938913506570	held	1	2027-02-01 16:31:35.4+00	held	\N	{[7,9)}	{"lines": [{"sku": "KIT", "quantity": 1, "components": [{"sku": "A", "quantity": 2}, {"sku": "B/é", "quantity": 1}], "allocations": [{"location": "default", "quantity": 1}]}, {"sku": "POST", "quantity": 1, "untracked": true}], "state": "held", "ttl_ms": 2592000000, "version": 1, "order_id": "held", "created_ms": 1798907495400, "expires_ms": 1801499495400, "fingerprint": "73debfccb8fbef53876c0866"}
38938913506570	collect	2	2027-02-01 16:31:35.406+00	held	\N	{[9,10)}	{"lines": [{"sku": "A", "quantity": 1, "allocations": [{"location": "shop", "quantity": 1}]}], "split": false, "state": "held", "ttl_ms": 2592000000, "version": 1, "order_id": "collect", "locations": ["shop"], "created_ms": 1798907495406, "expires_ms": 1801499495406, "fingerprint": "f9fb28f26d8f5286095e51ab"}
38938913506570	waiting	3	\N	confirmed	c	{[10,12)}	{"lines": [{"sku": "C", "waiting": [{"ticket": 1, "quantity": 2}], "quantity": 3, "allocations": [{"location": "default", "quantity": 1}], "backordered": 2}], "state": "confirmed", "ttl_ms": 2592000000, "version": 1, "order_id": "waiting", "created_ms": 1798907495412, "customer_id": "c", "fingerprint": "9e664d95b212fc4a695009f1"}
38938913506570	part-shipped	4	\N	confirmed	\N	{[12,15)}	{"lock": {"token": "e3b98a4da31a127d4bde6e43033f66ba274cab0eb7eb1c70ec41402bf6273dd8", "expires_ms": 1801499495454}, "fence": 1, "lines": [{"sku": "A", "quantity": 3, "returned": 1, "fulfilled": 2, "allocations": [{"location": "default", "quantity": 1}]}], "state": "confirmed", "ttl_ms": 2592000000, "version": 3, "order_id": "part-shipped", "created_ms": 1798907495433, "fingerprint": "222e9e83e65069a40ad037c5"}
38938913506570	released	5	\N	released	\N	{[15,17)}	{"lines": [{"sku": "A", "quantity": 1}], "state": "released", "ttl_ms": 2592000000, "version": 2, "order_id": "released", "created_ms": 1798907495457, "fingerprint": "f40d10e5fc500013c096c7c2"}
38938913506570	expired	6	2027-01-02 16:31:36.466+00	expired	\N	{[17,19)}	{"lines": [{"sku": "A", "quantity": 1}], "state": "expired", "ttl_ms": 1000, "version": 2, "order_id": "expired", "created_ms": 1798907495466, "expires_ms": 1798907496466, "fingerprint": "8f53d84f4099c96908840005"}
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
38938913506570	KIT	{"components": [{"sku": "A", "quantity": 2}, {"sku": "B/é", "quantity": 1}], "low_stock_threshold": 10}	\N	\N	\N	\N	\N
38938913506570	A	{"low_stock_threshold": 10}	\N	\N	\N	1	\N
38938913506570	B/é	{"low_stock_threshold": 10}	\N	t	\N	1	\N
38938913506570	POST	{"tracked": false, "low_stock_threshold": 10}	\N	\N	\N	\N	\N
38938913506570	C	{"backorder_limit": 5, "max_per_customer": 4, "low_stock_threshold": 10}	2	t	t	\N	\N
\.


--
-- Data for Name: stores; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.stores (id, name, generation, start_seq, seq, token, at_ms, settings, last_order, last_movement, last_event, last_alert, changed_at) FROM stdin;
38938913506570	default	45a14e70-1cb0-4493-89ec-121381360309	0	20	87ab167d04912770572df130	1798907496479	{"rate_limit": 7, "last_ticket": 1, "rate_window_seconds": 60}	6	18	28	14	2027-01-02 16:31:36.481985+00
\.


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: inventory; Owner: -
--

COPY inventory.tokens (store_id, seq, token, committed_at) FROM stdin;
38938913506570	1	43124d4346f2e5678fbaae6f	2027-01-02 16:31:35.340179+00
38938913506570	2	9165eda526592ed3e6c31bb4	2027-01-02 16:31:35.349836+00
38938913506570	3	4035fe7896afa83ec76e9f2d	2027-01-02 16:31:35.355346+00
38938913506570	4	8e20bf62a04346d9ce22aa38	2027-01-02 16:31:35.364603+00
38938913506570	5	c9e3cc5b9c03dd6e1cb86097	2027-01-02 16:31:35.369468+00
38938913506570	6	299480c18ed768cd3ff64b60	2027-01-02 16:31:35.374073+00
38938913506570	7	513a171ca8a9a6a191b706df	2027-01-02 16:31:35.379008+00
38938913506570	8	85b684d65c3c5501942aca16	2027-01-02 16:31:35.383577+00
38938913506570	9	e7a052e4888f493055639eba	2027-01-02 16:31:35.397302+00
38938913506570	10	c1dcccd4a5ca0cdae72c78a5	2027-01-02 16:31:35.402297+00
38938913506570	11	9a39402abe941056511181c2	2027-01-02 16:31:35.407809+00
38938913506570	12	02ad821744dd7559419e65cd	2027-01-02 16:31:35.414373+00
38938913506570	13	812a5da44d1cb2e5bf0d14e5	2027-01-02 16:31:35.438391+00
38938913506570	14	232b0b2703e40697f532dd61	2027-01-02 16:31:35.445632+00
38938913506570	15	9ccf3052f73bbeecb9e7cae5	2027-01-02 16:31:35.451223+00
38938913506570	16	9d1df82e72f4e05139eef1d5	2027-01-02 16:31:35.45541+00
38938913506570	17	56d7ec57be55073e11b2b566	2027-01-02 16:31:35.459052+00
38938913506570	18	e7ee3cd5f09c85d6b7a6d43c	2027-01-02 16:31:35.463206+00
38938913506570	19	0e9c48d93b28d3153a7afda5	2027-01-02 16:31:35.468086+00
38938913506570	20	87ab167d04912770572df130	2027-01-02 16:31:36.481985+00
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

CREATE INDEX reservations_closed ON inventory.reservations USING gin (inventory.order_names(record) jsonb_path_ops) WITH (gin_pending_list_limit='512') WHERE (state = ANY (ARRAY['expired'::text, 'fulfilled'::text, 'released'::text]));


--
-- Name: reservations_due; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX reservations_due ON inventory.reservations USING btree (expires_at, store_id) WHERE (state = 'held'::text);


--
-- Name: reservations_open; Type: INDEX; Schema: inventory; Owner: -
--

CREATE INDEX reservations_open ON inventory.reservations USING gin (inventory.order_names(record) jsonb_path_ops) WITH (gin_pending_list_limit='512') WHERE (state = ANY (ARRAY['held'::text, 'confirmed'::text]));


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

\unrestrict MN8IARyR9e6pQgybq4RTd7c8WCEXXD4KRc925KBCY3Q78JlHafXJUcGQ76rahHL

