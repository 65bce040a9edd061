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

/** Colours, type, the frame of a page, and the parts that all pages share. */
export const BASE = `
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
blockquote { padding-inline-start: 0.75rem; border-inline-start: 3px solid var(--tone, var(--line)); white-space: pre-wrap;
  unicode-bidi: plaintext; }
.facts { display: grid; gap: 0.5rem; font-size: 0.875rem; }
.facts div { display: grid; grid-template-columns: 7rem minmax(0, 1fr); gap: 0.75rem; }
dt, th { color: var(--faint); font-weight: 400; }

.more > summary { margin: 0.5rem 0; font: inherit; color: var(--accent); }

@media (max-width: 54rem) {
  main { padding-top: 1.25rem; }
  h1 { font-size: 1.375rem; }
  .split, .split.even { grid-template-columns: minmax(0, 1fr); }
  .jump { display: inline; }
}
@media (max-width: 34rem) {
  .bar { gap: 0.5rem; }
  .bar nav a { padding-inline: 0.45rem; }
  .brand span { display: none; }
  .card, .rows li, .notice { padding: 1rem; }
  .rows li { flex-direction: column; align-items: start; }
  .tabs a { padding-inline: 0.5rem; }
}
`;
