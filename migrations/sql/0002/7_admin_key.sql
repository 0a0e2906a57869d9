-- The key that INVENTORY_ADMIN_KEY gave. Its name cannot say so, since any key may have any name.
ALTER TABLE inventory.api_keys ADD from_environment boolean NOT NULL DEFAULT false;

UPDATE inventory.api_keys SET from_environment = true
WHERE name = 'INVENTORY_ADMIN_KEY' AND role = 'admin'
  AND store_id = (SELECT id FROM inventory.stores WHERE name = 'default');
