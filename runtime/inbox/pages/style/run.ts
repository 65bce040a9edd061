/** The page of a run: its panel, graph, list of nodes and timeline. */
export const RUN = `
.replay { position: sticky; top: 1rem; display: flex; flex-direction: column; gap: 0.75rem; max-height: calc(100svh - 2rem);
  overflow-y: auto; scroll-margin-top: 1rem; }
.replay > * { flex: none; }
.replay .facts { gap: 0.125rem; }
.replay > .hint { align-self: end; }
.stepper { display: grid; grid-template-columns: 5.75rem minmax(0, 1fr) 5.75rem; align-items: center; gap: 0.5rem;
  font-size: 0.875rem; line-height: 1.35; text-align: center; }
.stepper .button { padding: 0.45rem 0; scroll-margin-top: 2.25rem; }
.stepper .place { color: var(--faint); }
.stepper p { grid-column: 1 / -1; }
.focus { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.375rem; padding: 0.625rem 0.75rem; font-size: 0.875rem;
  background: var(--page); border: 1px solid var(--line); border-radius: 0.5rem; }
.focus .heading { flex-wrap: nowrap; }
.focus .badges { flex: none; }
.focus h2 { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2; overflow: hidden; }
.excerpt { max-height: 6.2em; overflow-y: auto; }

.graph svg { display: block; margin: 0 auto; }
.replay > .graph { flex: 0 1 auto; display: flex; flex-direction: column; min-height: 9rem; }
.graph.small svg { max-width: 100%; min-height: 0; }
.replay > .graph.cropped { position: relative; flex-basis: 21rem; overflow: hidden; border: 1px solid var(--line); border-radius: 0.5rem; }
.graph.cropped svg { position: absolute; width: 100%; height: 100%; }
.replay > .graph.whole { display: block; overflow: auto; }
.graph.whole svg { zoom: 0.75; }
.split.even:has(.whole) { grid-template-columns: minmax(0, 1fr); }
.replay:has(.whole) { position: static; max-height: none; }
.remand > polygon, .remand > text { visibility: hidden; }
.remand text { fill: var(--ink); }
.remand .node > :is(polygon, path) { fill: var(--wash, var(--card)); stroke: var(--tone, var(--edge)); }
.remand .chosen > :is(polygon, path) { filter: drop-shadow(0 0 2px var(--accent)) drop-shadow(0 0 4px var(--accent)); }
.status-running { --tone: var(--accent); --wash: var(--accent-wash); }
.status-passed { --tone: var(--good); --wash: var(--good-wash); }
.status-waiting { --tone: var(--caution); --wash: var(--caution-wash); }
.status-refused, .status-failed { --tone: var(--bad); --wash: var(--bad-wash); }
.status-skipped { --wash: var(--well); }
.remand .edge { --tone: var(--edge); }
.remand .kickback { --tone: var(--caution); }
.remand .edge :is(path, polygon) { stroke: var(--tone); }
.remand .edge :is(polygon, text) { fill: var(--tone); }
.timeline { margin: 0 -0.5rem; font-size: 0.875rem; }
.timeline > li { display: flex; align-items: baseline; gap: 0.625rem; padding: 0.35rem 0.5rem; border-radius: 0.5rem; }
.timeline > li[aria-current="step"] { background: var(--accent-wash); }
.timeline > li > div { flex: 1; min-width: 0; }
.timeline > li > div > :not(a) { margin-top: 0.375rem; }
.timeline > li > div > a { color: inherit; text-decoration: none; }
.timeline > li > div > a:hover { text-decoration: underline; }
.timeline > li > div > .aside { color: var(--accent); white-space: nowrap; text-decoration: underline; margin-left: 0.25rem; }
.timeline > li > time, .timeline .day { flex: none; color: var(--faint); font-size: 0.75rem; font-variant-numeric: tabular-nums; }
.timeline .ahead { color: var(--faint); }
.ahead .mark { --tone: var(--faint); --wash: transparent; }
.mark { flex: none; width: 1.5rem; line-height: 1.5rem; border-radius: 50%; text-align: center; font-size: 0.75rem; font-weight: 700;
  color: var(--tone); background: var(--wash); }

.nodes { list-style: none; font-size: 0.875rem; }
.card > .nodes { margin: 0 -0.5rem; }
.nodes > li { display: flex; align-items: center; justify-content: space-between; gap: 0.75rem; padding: 0.3rem 0.5rem; border-radius: 0.5rem; }
.nodes > li[aria-current="true"] { background: var(--accent-wash); }
.nodes a { color: inherit; font-weight: 500; }
.nodes > .fold { display: block; padding: 0 0 0 0.5rem; }
.fold summary, .fold details[open] summary { margin: 0; padding: 0.3rem 0; font: inherit; }
.fold .nodes { margin-left: 0.25rem; padding-left: 0.25rem; border-left: 2px solid var(--line); }

@media (max-width: 54rem) {
  .replay { position: static; }
  .replay > .graph.cropped { flex-basis: 14rem; }
}
`;
