import type { Format } from './database.js';

/** An event's key is its run's key times this, plus its seq: one tree, so an append writes one page. */
export const EVENTS_PER_RUN = 2 ** 24;

/** In `waiting`, every open request stands under ALL, and under ANYONE or each of its approvers. */
export const ALL = '';
export const ANYONE = ' ';

/** The log is the truth. The other tables only find things in it, and say who drives a run. */
export const RUNS_FORMAT: Format = {
  applicationId: 0x526d6e64,
  version: 1,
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
      changed INTEGER NOT NULL
    ) STRICT;
    CREATE INDEX store.runs_active ON runs (fingerprint) WHERE active;
    CREATE INDEX store.runs_due ON runs (due) WHERE due IS NOT NULL;
    CREATE INDEX store.runs_changed ON runs (changed);

    CREATE TABLE store.requests (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, run INTEGER NOT NULL) STRICT;
    CREATE TABLE store.waiting (name TEXT, request INTEGER, PRIMARY KEY (name, request)) STRICT, WITHOUT ROWID`,
};
