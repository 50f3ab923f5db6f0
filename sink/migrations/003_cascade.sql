-- Why a cascade's verdict came from GLAN or from TamGraph. It is empty for every other detector.
ALTER TABLE stored_outcomes ADD COLUMN IF NOT EXISTS route LowCardinality(String);
