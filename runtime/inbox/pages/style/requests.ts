/** The lists, the pages of requests, and what keeps a page current. */
export const REQUESTS = `
.region { display: contents; }
[hidden] { display: none !important; }
#chunks pre { max-height: 14rem; overflow-y: auto; font: 0.8125rem/1.6 var(--mono); unicode-bidi: plaintext; }
#stale { position: fixed; inset: auto 1rem 1rem auto; max-width: calc(100% - 2rem); pointer-events: none; box-shadow: 0 0 0 1px var(--tone); }
.so-far { display: grid; gap: 0.5rem; list-style: none; font-size: 0.875rem; }
.so-far .badge { margin-right: 0.25rem; }
.onward { display: flex; flex-wrap: wrap; align-items: center; gap: 0.5rem 1rem; }
.rows .telling { display: flex; flex-wrap: wrap; gap: 0 1rem; color: var(--ink); font-size: 0.875rem; }
.filters { display: flex; flex-wrap: wrap; align-items: end; gap: 0.5rem; }
.filters .field { flex: 1 1 8rem; max-width: 16rem; }
.filters button { padding-block: 0.5rem; }
.filters a { padding: 0.55rem 0.25rem; }
.item-card label { display: flex; align-items: center; gap: 0.625rem; cursor: pointer; }
.item-card input { flex: none; width: 1.25rem; height: 1.25rem; margin: 0; accent-color: var(--button); }
.item-card:has(:checked) { border-color: var(--accent); }
.item-card .badges { position: relative; }
pre.preview { max-height: 20rem; overflow-y: auto; }
img.preview { max-width: 100%; max-height: 30rem; border: 1px solid var(--line); border-radius: 0.5rem; justify-self: start; }
`;
