import { describe } from 'vitest';
import { answers } from './answers.js';
import { approvers } from './approvers.js';
import { artifacts } from './artifacts.js';
import { audit } from './audit.js';
import { budgets } from './budgets.js';
import { changedSchemas } from './changed-schemas.js';
import { claims } from './claims.js';
import { deadlines } from './deadlines.js';
import { doubt } from './doubt.js';
import { endings } from './endings.js';
import { exclusive } from './exclusive.js';
import { facts } from './facts.js';
import { failures } from './failures.js';
import { isolation } from './isolation.js';
import { kickbacks } from './kickbacks.js';
import { lateNotes } from './late-notes.js';
import { listings } from './listings.js';
import { migratedTerms } from './migrated-terms.js';
import { migration } from './migration.js';
import { once } from './once.js';
import { parsing } from './parsing.js';
import { people } from './people.js';
import { pruning } from './pruning.js';
import { rules } from './rules.js';
import { runs } from './runs.js';
import { scopes } from './scopes.js';
import { scopesMigrated } from './scopes-migrated.js';
import { scopesSentBack } from './scopes-sent-back.js';
import { services } from './services.js';
import { strongRules } from './strong-rules.js';
import { subjects } from './subjects.js';
import { suspension } from './suspension.js';
import { tools } from './tools.js';
import { undo } from './undo.js';
import { values } from './values.js';
import { voiding } from './voiding.js';
import { waits } from './waits.js';
import { workers } from './workers.js';
import { type Adapter, testWith } from './world.js';

const TOPICS = {
  runs,
  kickbacks,
  budgets,
  voiding,
  failures,
  doubt,
  lateNotes,
  isolation,
  services,
  answers,
  approvers,
  people,
  subjects,
  deadlines,
  artifacts,
  claims,
  suspension,
  rules,
  strongRules,
  values,
  parsing,
  changedSchemas,
  migratedTerms,
  migration,
  scopes,
  scopesSentBack,
  scopesMigrated,
  waits,
  endings,
  undo,
  once,
  tools,
  facts,
  exclusive,
  listings,
  audit,
  workers,
};

/** Registers the tests that every `Engine` must pass. They run concurrently, each on a store of its own. */
export function conformance(adapter: Adapter) {
  for (const [name, topic] of Object.entries(TOPICS)) describe.concurrent(name, () => topic(testWith(adapter)));
  if (adapter.prunes) describe.concurrent('pruning', () => pruning(testWith(adapter)));
}
