/** A page that is slow to make is asked for less often, so that it takes at most a fifth of the server's time. */
const REST_FACTOR = 4;
const LEAST_REST_MS = 500;
const MOST_WRITERS = 6;
const MOST_CHARACTERS = 8000;

/**
 * Keeps a page current. It asks for the same page again, and swaps in the live regions that differ, so the server stays
 * the only place that draws anything or decides who reads what. A tab that is hidden asks for nothing.
 * It is a function of `here`, which gives the page's address with the key of its session.
 */
export const LIVE_SCRIPT = String.raw`(here) => {
  let { every, stream } = document.querySelector('main').dataset;
  if (!every) return;
  const regions = () => [...document.querySelectorAll('[data-live]')];
  const served = new WeakMap();
  const remember = () => regions().forEach((region) => served.has(region) || served.set(region, region.outerHTML));
  const identity = (element) => element.tagName + (element.id || element.getAttribute('href') || element.textContent);

  const swap = (region, fresh) => {
    const selection = getSelection();
    if (!fresh || served.get(region) === fresh.outerHTML) return;
    if (!selection.isCollapsed && selection.containsNode(region, true)) return (isBehind = true);
    const all = (root) => [...root.querySelectorAll('a, button, summary, [tabindex]')];
    const before = new Map(all(region).map((element) => [identity(element), element]));
    const focused = region.contains(document.activeElement) && identity(document.activeElement);
    const places = new Map([...before].map(([name, { scrollLeft, scrollTop }]) => [name, [scrollLeft, scrollTop]]));
    region.replaceWith(fresh);
    remember();
    for (const element of all(fresh).reverse()) {
      const name = identity(element);
      if (!before.has(name)) continue;
      if (element.tagName === 'SUMMARY') element.parentElement.open = before.get(name).parentElement.open;
      if (places.get(name).some(Boolean)) element.scrollTo(...places.get(name));
    }
    all(fresh).find((element) => identity(element) === focused)?.focus({ preventScroll: true });
  };

  let timer, source, isAsking, isBehind, restsUntil = 0;
  const plan = () => {
    clearTimeout(timer);
    if (isAsking || document.hidden || !(every || isBehind)) return;
    timer = setTimeout(refresh, Math.max(isBehind ? 0 : every, restsUntil - performance.now()));
  };
  const refresh = async () => {
    const began = performance.now();
    [isAsking, isBehind] = [true, false];
    const text = await fetch(here(), { redirect: 'error' }).then((response) => response.ok && response.text()).catch(() => {});
    const page = new DOMParser().parseFromString(text || '', 'text/html');
    const main = page.getElementById('main');
    document.getElementById('stale').hidden = Boolean(main);
    if (main) {
      ({ every, stream } = main.dataset);
      for (const region of regions()) swap(region, page.getElementById(region.id));
      listen();
    }
    restsUntil = performance.now() + Math.max(${LEAST_REST_MS}, ${REST_FACTOR} * (performance.now() - began));
    isAsking = false;
    plan();
  };

  const chunks = document.getElementById('chunks');
  const writers = new Map();
  const spelt = (text) => text.replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu, (mark) =>
    mark === '\r' ? '' : '\\u' + mark.charCodeAt(0).toString(16).padStart(4, '0'));
  const drop = (place) => {
    writers.get(place)?.parts.forEach((part) => part.remove());
    writers.delete(place);
    chunks.hidden = writers.size === 0;
  };
  const write = (place, { round, attempt, chunk }) => {
    const turn = round + ' ' + attempt;
    if (writers.get(place)?.turn !== turn) {
      drop(place);
      if (writers.size === ${MOST_WRITERS}) return;
      const parts = ['h3', 'pre'].map((tag) => chunks.appendChild(document.createElement(tag)));
      parts[0].textContent = spelt(place);
      parts[1].tabIndex = 0;
      writers.set(place, { turn, parts });
    }
    const [, block] = writers.get(place).parts;
    const follows = block.scrollHeight - block.scrollTop - block.clientHeight < 20;
    const text = typeof chunk === 'string' ? chunk : JSON.stringify(chunk) + '\n';
    block.textContent = (block.textContent + spelt(text)).slice(-${MOST_CHARACTERS});
    chunks.hidden = false;
    if (follows) block.scrollTop = block.scrollHeight;
  };
  const listen = () => {
    if (!stream || document.hidden || (source && source.readyState !== EventSource.CLOSED)) return;
    source = new EventSource(stream);
    source.onmessage = ({ data }) => {
      const update = JSON.parse(data);
      const place = update.item === undefined ? update.label : update.label + ' for ' + update.item;
      if (update.type === 'chunk') return write(place, update);
      if (/^(node|gate|undo)-(passed|failed|refused|skipped)/.test(update.type)) drop(place);
      if (/^(kickback|run-)/.test(update.type)) [...writers.keys()].forEach(drop);
      isBehind = true;
      plan();
    };
  };

  document.addEventListener('visibilitychange', () => {
    source?.close();
    isBehind = Boolean(every);
    plan();
  });
  remember();
  listen();
  plan();
}`;
