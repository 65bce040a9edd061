import { createHash } from 'node:crypto';

/** Each colour, in the light and in the dark. */
const PALETTE = {
  page: ['#f7f7f9', '#101116'],
  card: ['#ffffff', '#191a21'],
  well: ['#f3f4f7', '#22242d'],
  line: ['#e4e5eb', '#2d2f3a'],
  edge: ['#8b8fa0', '#6d7183'],
  ink: ['#1a1c25', '#e9eaf0'],
  faint: ['#5d6273', '#a2a6b6'],
  accent: ['#4f46e5', '#a9a6ff'],
  'accent-wash': ['#eeeefe', '#272748'],
  button: ['#4f46e5', '#5f57ee'],
  good: ['#146c3a', '#76dba0'],
  'good-wash': ['#e7f7ed', '#152d21'],
  'good-mark': ['#b7ebc9', '#1f5637'],
  bad: ['#b3261e', '#ff9f99'],
  'bad-wash': ['#fdeeed', '#361c1e'],
  'bad-mark': ['#f9c6c2', '#6b2a2c'],
  caution: ['#8a4d06', '#f3c272'],
  'caution-wash': ['#fdf3df', '#322715'],
};

function colours(scheme: 0 | 1): string {
  const variables = Object.entries(PALETTE).map(([name, pair]) => `--${name}: ${pair[scheme]};`);
  return `:root { ${variables.join(' ')} }`;
}

export const STYLE = `
${colours(0)}
@media (prefers-color-scheme: dark) { ${colours(1)} }
:root { --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace; }
*, *::before { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere; -webkit-text-size-adjust: 100%;
  font: 0.9375rem/1.55 Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; }
h1, h2, h3, p, ul, ol, dl, dd, pre, blockquote, fieldset, legend { margin: 0; padding: 0; }
h1 { font-size: 1.75rem; line-height: 1.25; font-weight: 650; letter-spacing: -0.02em; }
h2 { font-size: 0.9375rem; font-weight: 600; }
h3 { font: 600 0.8125rem var(--mono); color: var(--faint); }
strong { font-weight: 600; }
a { color: var(--accent); text-underline-offset: 0.2em; }
code, .literal { font: 0.8125rem/1.6 var(--mono); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
[id] { scroll-margin-top: 6rem; }
.faint, .hint { color: var(--faint); font-weight: 400; }
.hint, .problem { font-size: 0.8125rem; }
.problem { color: var(--bad); font-weight: 600; }
.news { --tone: var(--accent); --wash: var(--accent-wash); }
.good { --tone: var(--good); --wash: var(--good-wash); }
.bad { --tone: var(--bad); --wash: var(--bad-wash); }
.caution { --tone: var(--caution); --wash: var(--caution-wash); }
.quiet { --tone: var(--faint); --wash: var(--well); }

.bar { display: flex; align-items: center; gap: 1.25rem; height: 3.5rem; white-space: nowrap; background: var(--card);
  padding: 0 max(1rem, 50% - 34rem); border-bottom: 1px solid var(--line); }
.bar a, .tabs a { text-decoration: none; color: var(--faint); font-weight: 500; }
.bar .brand { display: flex; align-items: center; gap: 0.5rem; color: var(--ink); font-weight: 650; }
.bar nav { display: flex; gap: 0.125rem; }
.bar nav a, .tabs a { padding: 0.3rem 0.7rem; border-radius: 0.5rem; }
.bar nav a:hover, .tabs a:hover { color: var(--ink); }
.bar a[aria-current="page"] { color: var(--ink); background: var(--well); }
.person { margin-left: auto; overflow: hidden; text-overflow: ellipsis; font-weight: 500; }
.skip:not(:focus), .unseen { position: absolute; clip-path: inset(50%); }
main { max-width: 70rem; margin: 0 auto; padding: 2.25rem 1rem 4rem; }
main, .stack, .column { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; align-content: start; }
.column { width: 100%; max-width: 50rem; margin: 0 auto; }
.split { display: grid; grid-template-columns: minmax(0, 1fr) 23rem; gap: 1rem; align-items: start; }
.split.even { grid-template-columns: repeat(2, minmax(0, 1fr)); }
.title { display: grid; gap: 0.5rem; margin-bottom: 0.5rem; }
.heading { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 0.75rem; }
.tabs { display: flex; flex-wrap: wrap; font-size: 0.875rem; }
.tabs a::first-letter { text-transform: uppercase; }
.tabs a[aria-current="true"] { color: var(--ink); background: var(--card); box-shadow: 0 0 0 1px var(--line); }
.card, .rows { background: var(--card); border: 1px solid var(--line); border-radius: 0.875rem; }
.card { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.875rem; padding: 1.25rem; }
.card > h3 { margin-bottom: -0.375rem; }
.card > :not(h2) + h3 { margin-top: 0.5rem; }
section:not(.card) > h2 { margin-bottom: 0.5rem; }
.narrow { width: 100%; max-width: 26rem; margin: 10vh auto 0; padding: 2rem; }
.empty { gap: 0.25rem; padding: 4rem 1.5rem; text-align: center; color: var(--faint); }
.empty strong { color: var(--ink); font-size: 1.0625rem; }
.beneath { width: 100%; max-width: 26rem; margin: 0 auto; }
.notice { padding: 0.875rem 1.25rem; border-radius: 0.875rem; background: var(--wash); }
.notice.quiet { box-shadow: inset 0 0 0 1px var(--line); }
.notice strong { color: var(--tone); }
.notice > * + *, .notice pre, .notice form { margin-top: 0.5rem; }
.badges { display: flex; flex-wrap: wrap; align-items: center; gap: 0.375rem; }
.badges a { margin-left: 0.375rem; font-size: 0.875rem; }
.badge { padding: 0.125rem 0.625rem; border-radius: 1rem; font-size: 0.8125rem; font-weight: 500; white-space: nowrap;
  color: var(--tone); background: var(--wash); }
.badge.quiet { box-shadow: inset 0 0 0 1px var(--line); }
.jump { display: none; }

.rows, .said, .timeline { list-style: none; }
.rows { overflow: hidden; }
.rows li { position: relative; display: flex; align-items: center; justify-content: space-between; gap: 0.375rem 1rem; padding: 0.875rem 1.25rem; }
.rows li + li { border-top: 1px solid var(--line); }
.rows li:hover { background: var(--page); }
.rows a { color: inherit; font-weight: 600; text-decoration: none; }
.rows a::after { content: ""; position: absolute; inset: 0; }
.rows p { color: var(--faint); font-size: 0.8125rem; }
.rows .badges { flex: none; }
.pager, .actions { display: flex; flex-wrap: wrap; justify-content: end; gap: 0.5rem; }
.said, .said li { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.375rem; }
.said { gap: 1rem; }
blockquote { padding-inline-start: 0.75rem; border-inline-start: 3px solid var(--tone, var(--line)); white-space: pre-wrap; }
.facts { display: grid; gap: 0.5rem; font-size: 0.875rem; }
.facts div { display: grid; grid-template-columns: 7rem minmax(0, 1fr); gap: 0.75rem; }
dt, th { color: var(--faint); font-weight: 400; }

.value > div { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.375rem 1rem; padding: 0.5rem 0; }
.value > div:first-child { padding-top: 0; }
.value > div:last-child { padding-bottom: 0; }
.value > div + div, .items > li + li:has(.value), td { border-top: 1px solid var(--line); }
.value > .beside { grid-template-columns: min(9rem, 32%) minmax(0, 1fr); }
.below > dd > .value { padding-left: 1rem; border-left: 2px solid var(--line); }
.items { padding-left: 1.25rem; }
.items > li:has(.value) { padding: 0.5rem 0; }
.items ::marker { color: var(--edge); }
.text { white-space: pre-wrap; }
time { white-space: nowrap; }
pre { padding: 0.625rem 0.875rem; border-radius: 0.5rem; background: var(--well); white-space: pre-wrap; tab-size: 4; }
pre code { display: block; }
.scrolls { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; overflow-wrap: break-word; font-size: 0.875rem; }
th, td { padding: 0.375rem 1rem 0.375rem 0; text-align: left; vertical-align: baseline; }
summary { cursor: pointer; font: 600 0.8125rem/1.9 var(--mono); }
details[open] summary { margin-bottom: 0.5rem; }
.diff { overflow: hidden; border: 1px solid var(--line); border-radius: 0.5rem; font: 0.8125rem/1.7 var(--mono); tab-size: 4; }
.diff > div + div { border-top: 1px dashed var(--edge); }
.diff > div > * { display: block; padding: 0 0.75rem 0 2rem; white-space: pre-wrap; text-decoration: none; }
.diff > div > ::before { content: " "; display: inline-block; width: 1.25rem; margin-left: -1.25rem; }
.diff span { color: var(--faint); }
.diff ins { background: var(--good-wash); --mark: var(--good-mark); }
.diff del { background: var(--bad-wash); --mark: var(--bad-mark); }
.diff > div > ins::before { content: "+"; color: var(--good); }
.diff > div > del::before { content: "−"; color: var(--bad); }
mark { color: inherit; background: var(--mark); border-radius: 2px; }

.answer { box-shadow: 0 6px 24px -12px rgb(20 20 60 / 0.25); }
fieldset { min-width: 0; border: 0; }
.field > label, legend { display: block; margin-bottom: 0.3rem; font-size: 0.875rem; font-weight: 500; }
label .faint, legend .faint { margin-left: 0.25rem; font-size: 0.8125rem; }
.field .hint, .field .problem { margin-top: 0.3rem; }
.group > :is(.field, .group) { margin: 0; padding: 0.375rem 0 0.375rem 0.875rem; border-left: 2px solid var(--line); }
.group > fieldset > legend { float: left; width: 100%; }
.group > fieldset > legend ~ * { clear: both; }
.field > :is(input, select, textarea) { display: block; width: 100%; padding: 0.45rem 0.7rem; font: inherit; font-size: 1rem;
  color: inherit; background: var(--card); border: 1px solid var(--edge); border-radius: 0.5rem; outline-offset: -1px; }
.field > [aria-invalid="true"] { border-color: var(--bad); outline-color: var(--bad); }
textarea { resize: vertical; field-sizing: content; min-height: 5.5rem; max-height: 24rem; }
.field > .toggle, .toggle { display: flex; align-items: center; margin-bottom: 0.3rem; font-size: 0.875rem; font-weight: 400; }
.toggle:not(:has(:checked)) ~ :is(.field, .group, .choices, textarea) { display: none; }
.choices { display: flex; flex-wrap: wrap; gap: 0.375rem; }
.choices label { display: flex; align-items: center; padding: 0.35rem 0.7rem; font-size: 0.875rem; cursor: pointer;
  border: 1px solid var(--line); border-radius: 0.5rem; }
.choices label:has(:checked) { border-color: var(--accent); background: var(--accent-wash); }
:is(.choices, .toggle) input { flex: none; margin: 0 0.45rem 0 0; accent-color: var(--button); }
.choices .faint { margin-left: 0.45rem; }
button, .button { padding: 0.55rem 1rem; font: inherit; font-weight: 600; text-align: center; text-decoration: none; cursor: pointer;
  color: var(--ink); background: var(--card); border: 1px solid var(--edge); border-radius: 0.5rem; }
button:hover, a.button:hover { background: var(--well); }
button.primary { color: #fff; background: var(--button); border-color: transparent; }
button.primary:hover { filter: brightness(0.92); }
button.ends { color: var(--bad); }
button.plain { padding: 0.3rem 0; border: 0; background: none; color: var(--faint); font-weight: 400; }
.actions button { flex: 1 1 auto; }
.button.off { color: var(--edge); border-color: var(--line); cursor: default; }

.replay { position: sticky; top: 1rem; }
.replay .facts { padding-top: 0.875rem; border-top: 1px solid var(--line); }
.stepper { display: flex; align-items: center; gap: 0.75rem; font-size: 0.875rem; }
.stepper p { flex: 1; text-align: center; line-height: 1.35; }
.stepper .button { flex: none; width: 5.75rem; padding: 0.45rem 0; }
.graph { overflow: auto; max-height: max(24rem, 100vh - 16rem); }
.graph svg { display: block; max-width: 100%; height: auto; margin: 0 auto; }
.graph.wide svg { max-width: none; zoom: 0.75; }
.split:has(.wide) { grid-template-columns: minmax(0, 1fr); }
.replay:has(.wide) { position: static; }
.remand > polygon, .remand > text { visibility: hidden; }
.remand text { fill: var(--ink); }
.remand .node > :is(polygon, path) { fill: var(--wash, var(--card)); stroke: var(--tone, var(--edge)); }
.status-running { --tone: var(--accent); --wash: var(--accent-wash); }
.status-passed { --tone: var(--good); --wash: var(--good-wash); }
.status-waiting { --tone: var(--caution); --wash: var(--caution-wash); }
.status-refused, .status-failed { --tone: var(--bad); --wash: var(--bad-wash); }
.status-skipped { --wash: var(--well); }
.remand .needs { --tone: var(--edge); }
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

@media (max-width: 54rem) {
  main { padding-top: 1.25rem; }
  h1 { font-size: 1.375rem; }
  .split, .split.even { grid-template-columns: minmax(0, 1fr); }
  .replay { position: static; }
  .graph { max-height: none; }
  .jump { display: inline; }
}
@media (max-width: 34rem) {
  .bar { gap: 0.75rem; }
  .brand span { display: none; }
  .card, .rows li, .notice { padding: 1rem; }
  .rows li { flex-direction: column; align-items: start; }
  .tabs a { padding-inline: 0.5rem; }
  .stepper { flex-wrap: wrap; }
  .stepper p { order: 1; flex-basis: 100%; }
  .stepper .button { flex: 1; }
  .actions button { padding-block: 0.7rem; }
}
`;

/** Lets a page use this style sheet and no other. */
export const STYLE_SOURCE = `'sha256-${createHash('sha256').update(STYLE).digest('base64')}'`;
