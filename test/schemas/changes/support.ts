import { z } from 'zod';
import { workflow } from '../../../compiler/dsl/index.js';
import { compareManifests } from '../../../schemas/changes/compare.js';
import { build } from '../../support/build.js';

const input = z.object({ amount: z.number() });
export const upTo = (lte) => ({ 'input.amount': { lte } });
export const above = (gt) => ({ 'input.amount': { gt } });

export function manifestOf(declared) {
  const options = { input, ...(Array.isArray(declared) ? { steps: declared } : declared) };
  return build(workflow('flow', options), undefined, { tolerate: ['approvers-missing'] }).manifest;
}

/** The changes from one declaration to another. */
export function changes(before, after) {
  return compareManifests(manifestOf(before), manifestOf(after));
}

/** Those that are not neutral, each as its effect and message. */
export function effects(before, after) {
  return changes(before, after)
    .filter(({ effect }) => effect !== 'neutral')
    .map(({ effect, message }) => `${effect}: ${message}`);
}
