/** Values and diffs. With `unicode-bidi: plaintext`, each line runs in the direction of its own script. */
export const VALUES = `
.value > div { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.375rem 1rem; padding: 0.5rem 0; }
.value > div:first-child { padding-top: 0; }
.value > div:last-child { padding-bottom: 0; }
.value > div + div, .items > li + li:has(.value), td { border-top: 1px solid var(--line); }
.value > .beside { grid-template-columns: min(9rem, 32%) minmax(0, 1fr); }
.below > dd > .value { padding-left: 1rem; border-left: 2px solid var(--line); }
.value .key { color: var(--ink); font-weight: 600; }
.items { padding-left: 1.25rem; }
.items > li:has(.value) { padding: 0.5rem 0; }
.items ::marker { color: var(--edge); }
.text { white-space: pre-wrap; }
time { white-space: nowrap; }
pre { padding: 0.625rem 0.875rem; border-radius: 0.5rem; background: var(--well); white-space: pre-wrap; tab-size: 4; }
pre code { display: block; unicode-bidi: plaintext; }
.scrolls { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; overflow-wrap: break-word; font-size: 0.875rem; }
th, td { padding: 0.375rem 1rem 0.375rem 0; text-align: left; vertical-align: baseline; }
summary { cursor: pointer; font: 600 0.8125rem/1.9 var(--mono); }
details[open] summary { margin-bottom: 0.5rem; }
.diff { overflow: hidden; border: 1px solid var(--line); border-radius: 0.5rem; font: 0.8125rem/1.7 var(--mono); tab-size: 4; }
.diff > div + div { border-top: 1px dashed var(--edge); }
.diff > div > * { position: relative; display: block; min-height: 1.7em; padding: 0 0.75rem 0 2rem; white-space: pre-wrap;
  text-decoration: none; unicode-bidi: plaintext; }
.diff > div > ::before { position: absolute; left: 0.75rem; }
.diff span { color: var(--faint); }
.diff ins { background: var(--good-wash); --mark: var(--good-mark); }
.diff del { background: var(--bad-wash); --mark: var(--bad-mark); }
.diff > div > ins::before { content: "+"; color: var(--good); }
.diff > div > del::before { content: "−"; color: var(--bad); }
mark { color: inherit; background: var(--mark); border-radius: 2px; }
`;
