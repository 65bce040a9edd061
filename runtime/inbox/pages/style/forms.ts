/** Forms and buttons. */
export const FORMS = `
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
:is(.choices, .toggle, .ticks) input { flex: none; margin: 0 0.45rem 0 0; accent-color: var(--button); }
.route:not(:has(.picker)) { display: contents; }
.route:has(.picker) { display: grid; flex-basis: 100%; gap: 0.5rem; grid-template-columns: minmax(0, 1fr); }
.route:not(:has(> label :checked)) > .picker, .picker:has([value="all"]:checked) > .picked { display: none; }
.route > .picker { padding: 0 0 0.375rem 0.875rem; border-left: 2px solid var(--line); }
.picked { display: grid; gap: 0.25rem; margin-top: 0.5rem; }
.ticks { max-height: 16rem; overflow-y: auto; padding: 0.25rem; border: 1px solid var(--edge); border-radius: 0.5rem; }
.picker .ticks label { display: flex; align-items: center; padding: 0.3rem 0.45rem; font-size: 0.875rem; border: 0; cursor: pointer; }
.ticks label:has(:checked) { background: var(--accent-wash); }
.ticks .faint { margin-left: auto; padding-left: 0.5rem; white-space: nowrap; }
.choices .faint { margin-left: 0.45rem; }
button, .button { padding: 0.55rem 1rem; font: inherit; font-weight: 600; text-align: center; text-decoration: none; cursor: pointer;
  color: var(--ink); background: var(--card); border: 1px solid var(--edge); border-radius: 0.5rem; }
button:hover, a.button:hover { background: var(--well); }
button.primary { color: #fff; background: var(--button); border-color: transparent; }
button.primary:hover { filter: brightness(0.92); }
button.ends { color: var(--bad); }
button.plain { padding: 0.3rem 0; border: 0; background: none; color: var(--faint); font-weight: 400; }
.actions button { flex: 1 1 auto; }
.action { width: 100%; max-width: 36rem; margin-inline: auto; }
.operations { display: flex; flex-wrap: wrap; gap: 0.5rem; }
.operations .button { padding: 0.35rem 0.75rem; font-size: 0.875rem; }
.button.off { color: var(--edge); border-color: var(--line); cursor: default; }

@media (max-width: 34rem) {
  .actions button, .action .actions .button { padding-block: 0.7rem; }
}
`;
