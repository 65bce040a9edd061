import { digest } from '../values/digest.js';
import { essenceOf } from './field.js';
import { fieldsOfNode, fieldsOfRule, WORKFLOW_FIELDS } from './fields.js';
import type { Manifest } from './manifest.js';

/** Covers what decides how a run moves: every name and option that is not at its default. */
export function fingerprintOf(manifest: Omit<Manifest, 'fingerprint'>): string {
  const { budgets: maxKickbacks, ...workflow } = essenceOf(manifest, WORKFLOW_FIELDS);
  return digest({
    ...workflow,
    maxKickbacks,
    nodes: Object.fromEntries(manifest.nodes.map((node) => [node.label, essenceOf(node, fieldsOfNode(node))])),
    rules: Object.fromEntries(manifest.rules.map((rule) => [rule.id, essenceOf(rule, fieldsOfRule(rule))])),
  });
}

/** A manifest that was written earlier, with the fingerprint that this release gives it. */
export function withFingerprint(manifest: Manifest): Manifest {
  const fingerprint = fingerprintOf(manifest);
  return fingerprint === manifest.fingerprint ? manifest : { ...manifest, fingerprint };
}
