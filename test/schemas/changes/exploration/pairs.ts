import fc from 'fast-check';
import {
  approval,
  atMost,
  check,
  neverAfter,
  requireBefore,
  requireHumanBefore,
  step,
  workflow,
} from '../../../../compiler/dsl/index.js';
import { same } from '../../../../schemas/values/json.js';
import { generate } from '../../../compiler/analysis/exploration/generate.js';
import { build, diagnose } from '../../../support/build.js';
import { COSMETIC, LOOSENING, SUBSTANTIAL } from './edits.js';

const BUILDERS = { step, check, approval, requireHumanBefore, requireBefore, neverAfter, atMost };
const EDITS = Object.entries({ ...COSMETIC, ...SUBSTANTIAL, ...LOOSENING });
/** A workflow with these still runs, and they would rule out most random ones. */
const TOLERATED = ['target-skippable', 'irreversible-rework', 'budget-starved'];

/** A random workflow, and the same after one random edit. Undefined if no edit that was drawn applies. */
export function generatePair(family, seed) {
  const draws = fc.sample(fc.noBias(fc.nat(9999)), { seed: -seed, numRuns: 500 });
  const dice = { pick: (items) => items[draws.pop() % items.length] };
  const [, { steps, rules, ...options }] = generate(family, seed).declaration.arguments;
  const original = {
    options,
    nodes: steps.map(({ kind, arguments: [label, options] }) => ({ kind, label, options })),
    // The generator's rules only warn. Those that hold or block decide what can start.
    rules: [...new Set([dice.pick(rules), dice.pick(rules)])].filter(Boolean).map((rule) => {
      const mode = dice.pick(['warn', 'suspend', 'suspend', 'block']);
      const { among, ...written } = rule.arguments.at(-1);
      const approvers = mode === 'suspend' && !among ? ['@fin'] : undefined;
      const options = { ...written, ...(among && { among }), mode, approvers };
      return { kind: rule.kind, selectors: rule.arguments.slice(0, -1), options };
    }),
  };
  // One edit comes first, so that what only edits can add is also there to be taken away.
  const before = editOnce(
    original,
    dice,
    Object.entries(SUBSTANTIAL).filter(([name]) => !/^(add a|rename)/.test(name)),
  );
  const after = before && editOnce(before.draft, dice, EDITS);
  if (!after) return undefined;
  const compiles = before.workflow.compiles && after.workflow.compiles;
  return { before: before.workflow, after: after.workflow, edit: after.name, renamed: after.draft.renamed, compiles };
}

function editOnce(original, dice, edits) {
  const before = compile(original);
  for (let tries = 0; before && tries < 30; tries++) {
    const [name, edit] = dice.pick(edits);
    const copy = (each) => ({ ...each, options: { ...each.options } });
    const draft = { ...copy(original), nodes: original.nodes.map(copy), rules: original.rules.map(copy) };
    try {
      edit(draft, dice);
    } catch {
      continue;
    }
    const workflow = compile(draft);
    if (workflow && !same(workflow.manifest, before.manifest)) return { name, draft, workflow };
  }
  return undefined;
}

function compile({ options, nodes, rules }) {
  const declaration = workflow('random', {
    ...options,
    steps: nodes.map(({ kind, label, options }) => BUILDERS[kind](label, options)),
    rules: rules.map(({ kind, selectors, options }) => BUILDERS[kind](...selectors, options)),
  });
  const errors = diagnose(declaration).filter(
    ({ severity, code }) => severity === 'error' && code !== 'approvers-missing',
  );
  if (errors.some(({ code }) => !TOLERATED.includes(code))) return undefined;
  return { ...build(declaration, undefined, { unchecked: true }), compiles: errors.length === 0 };
}
