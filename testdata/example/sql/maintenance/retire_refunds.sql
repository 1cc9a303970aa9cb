-- Refunds moved to the billing service. Is the column safe to drop?
ALTER TABLE raw.trip DROP COLUMN refund_cents;
