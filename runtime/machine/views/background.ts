import type { Background } from '../../../schemas/run/background.js';
import { groupBy } from '../../../schemas/values/group-by.js';
import { allFrom } from '../lookup.js';
import type { NodeState, RequestState, RunState } from '../state.js';
import { withoutUndefined } from '../without-undefined.js';
import { failuresOf } from './run.js';

/** Once a request has closed, its run moves on, and how it stands now says nothing of what was decided on. */
export function viewBackground(state: RunState, request: RequestState): Background {
  const { node, opened, reason } = request;
  if (state.open.has(request)) {
    const failures = groupBy(failuresOf(state), ({ label, code }) => `${label} ${code}`).map((alike) => {
      const [{ label, code }] = alike;
      return { label, code, count: alike.length };
    });
    return { checks: checksAround(state, node), contributions: contributionsTo(state, node), failures };
  }
  const latest = node.lastRequests[opened.kind] ?? request;
  const { requestId: id, round } = latest.opened;
  const successor = latest === request ? undefined : { id, round, isOpen: state.open.has(latest) };
  return withoutUndefined({ checks: [], contributions: [], failures: [], reason, successor });
}

function checksAround(state: RunState, node: NodeState): Background['checks'] {
  return state.plan.manifest.nodes.flatMap(({ kind, label }) => {
    if (kind !== 'check') return [];
    const begun = standing(state, node, label).filter(({ status }) => status !== 'pending');
    return groupBy(begun, ({ status }) => status).map((alike) => ({
      label,
      status: alike[0].status,
      count: alike.length,
    }));
  });
}

function contributionsTo(state: RunState, node: NodeState): Background['contributions'] {
  const { manifest, graph } = state.plan;
  return manifest.nodes.flatMap((declared): Background['contributions'] => {
    const { label } = declared;
    const asks = declared.kind === 'approval' || (declared.kind === 'step' && declared.suspend !== undefined);
    if (!asks || (label !== node.label && !graph.isUpstream(label, node.label))) return [];
    const given = standing(state, node, label).flatMap(({ current, status, lastYes }): { by: string }[] =>
      declared.kind === 'step' ? current.replies : status === 'passed' ? (lastYes?.answers ?? []) : [],
    );
    const gave = declared.kind === 'step' ? 'reply' : declared.form ? 'form' : 'yes';
    return given.length > 0 ? [{ label, gave, by: [...new Set(given.map(({ by }) => by))] }] : [];
  });
}

/** Leaves out the items that have been declined or have left their list. */
function standing(state: RunState, from: NodeState, label: string): NodeState[] {
  return allFrom(state, from, label).filter(({ within }) => !within || (within.isListed && !within.declined));
}
