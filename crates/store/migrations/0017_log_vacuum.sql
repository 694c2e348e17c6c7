-- The table grows by whatever is written between a row's sealing and its vacuum, so vacuum must not pause.
ALTER TABLE log SET (autovacuum_vacuum_cost_delay = 0);
