import assert from 'node:assert/strict';
import { brokenRules } from './admission.js';
import { checkVoiding } from './nodes.js';

function ended(reading, event) {
  assert.deepEqual(reading.open, [], 'the run ended with a request open');
  reading.end = event;
}

function checkRevivable({ end }) {
  assert(!end || (end.type === 'run-failed' && !end.failure), 'it went on past a no or a cancel');
}

function checkFilled(reading, filled = []) {
  for (const { part, value } of filled) {
    assert.deepEqual([part, value], ['input', { ...reading.input, zone: 'eu' }], 'more than a default was filled in');
    assert(!reading.input.zone, 'a default was filled in twice');
    reading.input = value;
  }
}

export const RUN_CHECKS = {
  'run-started': (reading, { fingerprint }) => reading.pin(fingerprint),

  'run-cancelled'(reading, event) {
    checkRevivable(reading);
    ended(reading, event);
  },

  'run-updated'(reading, { filled }) {
    checkRevivable(reading);
    checkFilled(reading, filled);
  },

  'run-passed'(reading, event) {
    for (const label of reading.labels) assert(reading.node(label).status, `the run passed without "${label}"`);
    ended(reading, event);
  },

  'run-failed'(reading, event) {
    const { code, label } = event.failure ?? {};
    const { refusal, asked } = label ? reading.node(label) : {};
    if (!code)
      assert(
        reading.labels.some((other) => reading.node(other).hasFailed),
        'the run failed for no reason',
      );
    if (code === 'budget-exhausted') assert(reading.left(label, refusal.target) <= 0, 'there was budget left');
    if (code === 'rule-violated')
      assert(asked?.answers.at(-1)?.approved === false || brokenRules(reading, label).length > 0, 'no rule was broken');
    ended(reading, event);
  },

  'run-retried'(reading, { labels }) {
    checkRevivable(reading);
    reading.end = undefined;
    for (const label of labels) {
      const node = reading.node(label);
      assert(node.hasFailed, `"${label}" had not failed`);
      node.hasFailed = false;
      if (node.hadNoEffect) node.startsAllowed = 1;
    }
  },

  'run-migrated'(reading, { fingerprint, voided, filled }) {
    checkRevivable(reading);
    checkFilled(reading, filled);
    const before = reading.manifest;
    for (const label of voided) checkVoiding(reading, label);
    reading.pin(fingerprint);
    for (const old of before.nodes) {
      const node = reading.node(old.label);
      const terms = ({ when, approvers }) => JSON.stringify([when, approvers?.toSorted()]);
      const isKept = node.hasStarted || node.status;
      assert(
        !isKept || terms(old) === terms(reading.declared(old.label)),
        `"${old.label}" was kept although it changed`,
      );
      assert(
        !isKept || reading.upstream(old.label).every((label) => reading.node(label).status),
        `"${old.label}" was kept although what it follows was not`,
      );
      for (const id of node.grants.keys())
        if (!reading.manifest.rules.some((rule) => rule.id === id)) node.grants.delete(id);
    }
  },
};
