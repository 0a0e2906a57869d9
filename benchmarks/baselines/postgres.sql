-- Row locks, taken in SKU order, with a hold and its movements: the safe way without Redis.
CREATE SCHEMA baseline;
CREATE TABLE baseline.stock (
  sku text COLLATE "C" PRIMARY KEY, on_hand bigint NOT NULL, reserved bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 80);
CREATE TABLE baseline.holds (
  order_id text COLLATE "C" PRIMARY KEY, expires_at timestamptz NOT NULL,
  skus text[] NOT NULL, quantities bigint[] NOT NULL
);
CREATE INDEX ON baseline.holds (expires_at);
CREATE TABLE baseline.movements (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, at timestamptz NOT NULL DEFAULT now(),
  sku text COLLATE "C" NOT NULL, reserved_delta bigint NOT NULL, order_id text NOT NULL
);
CREATE INDEX ON baseline.movements (sku, id);

CREATE FUNCTION baseline.reserve(id text, skus text[], quantities bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  line record;
BEGIN
  INSERT INTO baseline.holds VALUES (id, now() + interval '15 minutes', skus, quantities);
  INSERT INTO baseline.movements (sku, reserved_delta, order_id)
  SELECT sku, quantity, id FROM unnest(skus, quantities) AS wanted (sku, quantity);
  -- Last, so that the contended rows are locked for as short a time as can be.
  FOR line IN SELECT * FROM unnest(skus, quantities) AS wanted (sku, quantity) ORDER BY sku LOOP
    UPDATE baseline.stock SET reserved = reserved + line.quantity
    WHERE sku = line.sku AND on_hand - reserved >= line.quantity;
    IF NOT FOUND THEN
      RAISE EXCEPTION 'insufficient_stock';
    END IF;
  END LOOP;
END
$$;
