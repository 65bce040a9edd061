import { z } from 'zod';
import { approval, check, step, workflow } from '../../compiler/dsl/index.js';
import { implementWorkflow } from '../../runtime/define-workflow.js';
import { build } from './build.js';

/** The input of most workflows with a scope, and the options of that scope. */
export const listInput = z.object({ list: z.array(z.string()) });
export const overList = { over: 'input.list', maxItems: 10 };

export const text = { output: z.string() };

/**
 * A workflow that remembers the context of every call, as `calls(label)`. Without a handler a check says yes, and a
 * step returns its label, key and round. Undos are remembered as `undone()`. A question without `approvers` is open to anyone, whatever other nodes name.
 */
export function flow(declared, given = {}, { name = 'flow', ...options } = {}) {
  const declaration = workflow(name, Array.isArray(declared) ? { steps: declared } : declared);
  const defined = build(declaration, undefined, { tolerate: ['approvers-missing'], ...options });
  const contexts = [];
  const undos = [];
  const handlers = defined.manifest.nodes
    .filter(({ kind }) => kind === 'step' || kind === 'check')
    .map(({ kind, label, undo }) => {
      const usual = ({ key, round }) =>
        kind === 'check' ? { approved: true } : [label, key ?? [], round].flat().join(' ');
      const entry = Object.hasOwn(given, label) ? given[label] : usual;
      const handler = typeof entry === 'function' ? entry : (entry.run ?? usual);
      const recording = (context) => {
        contexts.push(context);
        return handler(context);
      };
      const undoing = (context) => {
        undos.push(context);
        return entry.undo?.(context);
      };
      return [label, undo ? { run: recording, undo: undoing } : recording];
    });
  return {
    ...implementWorkflow(defined, Object.fromEntries(handlers)),
    withoutHandlers: defined,
    undone: () => undos,
    calls: (label) => contexts.filter((context) => context.label === label),
  };
}

/** An approval that needs no more said: without a target, its no is final. */
export function ask(label, options = {}) {
  return approval(label, { question: 'Good?', ...(!options.target && { final: true }), ...options });
}

/** The workflow of most tests: write, a person's review, publish. */
export function reviewed(review = {}, handlers = {}) {
  return flow(
    [step('write', text), ask('review', { target: 'write', maxKickbacks: 2, ...review }), step('publish')],
    handlers,
  );
}

export function shipIt(handlers = {}) {
  return flow(
    {
      input: z.object({ ticket: z.string() }),
      steps: [
        step('analyse', text),
        step('implement', text),
        check('test', { target: 'implement', maxKickbacks: 3 }),
        ask('approve', { target: 'implement', maxKickbacks: 1 }),
        step('deploy', { irreversible: true }),
      ],
    },
    handlers,
  );
}

export function throwing(message) {
  return () => {
    throw new Error(message);
  };
}

/** A handler that does one thing on its first call, another on its second, and the last from then on. */
export function inTurn(...handlers) {
  let calls = 0;
  return (context) => handlers[Math.min(calls++, handlers.length - 1)](context);
}
