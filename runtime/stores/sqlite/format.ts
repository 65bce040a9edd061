import type { Format } from './database.js';

/** An event's key is its run's key times this, plus its seq: one tree, so an append writes one page. */
export const EVENTS_PER_RUN = 2 ** 24;

/** In SQL that has both tables: the events of the run. */
export const EVENTS_OF_RUN = `events.key > runs.key * ${EVENTS_PER_RUN} AND events.key < (runs.key + 1) * ${EVENTS_PER_RUN}`;

/** A pruned run keeps its `key` and `changed`, so that neither is handed out again. */
const PRUNED = `
  CREATE TABLE store.pruned (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    ending TEXT NOT NULL,
    position INTEGER NOT NULL,
    changed INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX store.pruned_position ON pruned (position);
  CREATE INDEX store.pruned_changed ON pruned (changed)`;

/** See `queues.ts`. */
const QUEUES = `
  CREATE INDEX store.runs_queue ON runs (queue, queued) WHERE queue IS NOT NULL;
  CREATE TABLE store.queues (key TEXT PRIMARY KEY, head INTEGER NOT NULL, waiting INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  CREATE INDEX store.queues_waiting ON queues (head) WHERE waiting`;

/** The log is the truth. The other tables only find things in it, and say who drives a run. */
export const RUNS_FORMAT: Format = {
  applicationId: 0x526d6e64,
  version: 2,
  tables: `
    CREATE TABLE store.events (
      key INTEGER PRIMARY KEY,
      run INTEGER AS (key / ${EVENTS_PER_RUN}),
      body TEXT NOT NULL
    ) STRICT;
    CREATE TABLE store.manifests (digest TEXT PRIMARY KEY, gzipped BLOB NOT NULL) STRICT;

    CREATE TABLE store.runs (
      key INTEGER PRIMARY KEY,
      id TEXT NOT NULL UNIQUE,
      workflow TEXT NOT NULL,
      fingerprint TEXT NOT NULL,
      status TEXT NOT NULL,
      active INTEGER NOT NULL,
      owner TEXT,
      due INTEGER,
      seq INTEGER NOT NULL,
      changed INTEGER NOT NULL,
      indexed INTEGER NOT NULL DEFAULT 0,
      turn TEXT,
      turnEnds INTEGER,
      queue TEXT,
      queued INTEGER NOT NULL DEFAULT 0,
      starter TEXT
    ) STRICT;
    CREATE INDEX store.runs_active ON runs (fingerprint) WHERE active;
    CREATE INDEX store.runs_due ON runs (due) WHERE due IS NOT NULL;
    CREATE INDEX store.runs_changed ON runs (changed);

    CREATE TABLE store.requests (
      key INTEGER PRIMARY KEY,
      id TEXT NOT NULL UNIQUE,
      run INTEGER NOT NULL,
      names TEXT NOT NULL DEFAULT '[]',
      excluded TEXT NOT NULL DEFAULT '[]'
    ) STRICT;
    CREATE TABLE store.waiting (name TEXT, request INTEGER, PRIMARY KEY (name, request)) STRICT, WITHOUT ROWID;
    ${QUEUES};
    ${PRUNED}`,
  upgrades: {
    1: `
      ALTER TABLE store.runs ADD COLUMN indexed INTEGER NOT NULL DEFAULT 0;
      -- Its fingerprint may not be the one that workers now look for. Any worker indexes a run that is due.
      UPDATE store.runs SET due = 0 WHERE active;
      ALTER TABLE store.runs ADD COLUMN turn TEXT;
      ALTER TABLE store.runs ADD COLUMN turnEnds INTEGER;
      ALTER TABLE store.runs ADD COLUMN queue TEXT;
      ALTER TABLE store.runs ADD COLUMN queued INTEGER NOT NULL DEFAULT 0;
      ALTER TABLE store.runs ADD COLUMN starter TEXT;
      -- The key of a plain name is its lower case. Any other stays unknown until its run is indexed.
      UPDATE store.runs SET starter = (
        SELECT lower(name) FROM (
          SELECT iif(json_valid(body), coalesce(body ->> 'by', ''), NULL) AS name FROM store.events
          WHERE events.key = runs.key * ${EVENTS_PER_RUN} + 1
        ) WHERE name NOT GLOB '*[^!-~]*'
      );
      ${QUEUES};
      ALTER TABLE store.requests ADD COLUMN names TEXT NOT NULL DEFAULT '[]';
      ALTER TABLE store.requests ADD COLUMN excluded TEXT NOT NULL DEFAULT '[]';
      UPDATE store.requests SET names = listed.names
        FROM (SELECT request, json_group_array(name) AS names FROM store.waiting GROUP BY request) AS listed
        WHERE listed.request = requests.key;
      ${PRUNED}`,
  },
};
