/** What only the lists and the pages of requests have. */
export const REQUESTS = `
.so-far { display: grid; gap: 0.5rem; list-style: none; font-size: 0.875rem; }
.so-far .badge { margin-right: 0.25rem; }
.onward { display: flex; flex-wrap: wrap; align-items: center; gap: 0.5rem 1rem; }
pre.preview { max-height: 20rem; overflow-y: auto; }
img.preview { max-width: 100%; max-height: 30rem; border: 1px solid var(--line); border-radius: 0.5rem; justify-self: start; }
`;
