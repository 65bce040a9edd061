import type { ViteDevServer } from 'vite';
import { isCode, SETTLE_MS } from '../build/inputs.js';
import type { Findings } from './findings.js';

/** Keeps the workflows compiled while Vite serves. A fault goes to the overlay and the log, and the server stays up. */
export async function serveWith(server: ViteDevServer, compile: () => Promise<Findings>): Promise<void> {
  const { ws, watcher, config } = server;
  let last: Findings | undefined;
  const showError = (): void => {
    const { message, loc } = last?.error ?? {};
    if (message !== undefined)
      ws.send({ type: 'error', err: { message, stack: '', plugin: 'remand', id: loc?.file, loc } });
  };
  const update = async (): Promise<void> => {
    const [before, findings] = [last, await compile()];
    const { error, warning, sources } = findings;
    last = findings;
    watcher.add([...sources]);
    if (warning && warning !== before?.warning) config.logger.warn(warning);
    if (error && error.message !== before?.error?.message) config.logger.error(error.message);
    if (before?.error && !error) ws.send({ type: 'full-reload' });
    // Any update of the page has cleared the overlay.
    showError();
  };
  let timer: NodeJS.Timeout | undefined;
  watcher.on('all', (_event, file) => {
    if (!isCode(file)) return;
    clearTimeout(timer);
    timer = setTimeout(() => update().catch((thrown) => config.logger.error(String(thrown))), SETTLE_MS).unref();
  });
  ws.on('connection', showError);
  await update();
}
