-- Which runs have yet to be sealed. Every write of a run sets this anew, so for one that is not running it is when
-- it ended, or when a reducer last set about sealing it.
ALTER TABLE runs ADD unsealed_since_us bigint DEFAULT now_us();

CREATE INDEX runs_unsealed ON runs (unsealed_since_us) WHERE deadline_us IS NULL AND unsealed_since_us IS NOT NULL;

-- Sealing deletes nearly every row that a commit writes. A share of the whole table would be reached ever later.
ALTER TABLE log SET (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000);
