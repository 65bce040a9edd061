import type { Engine, LoggedEvent } from '../../runtime/engine/api.js';
import { messageOf } from '../../runtime/errors.js';
import { isLoopback } from '../../runtime/inbox/guards.js';
import { createInbox, openTokens, sendWebhooks, type WebhookSender } from '../../runtime/inbox/index.js';
import { Tokens } from '../../runtime/inbox/tokens.js';
import { changesListings } from '../../runtime/machine/index.js';
import { Links } from '../../runtime/presentation/links.js';
import { listed } from '../../runtime/presentation/terms.js';
import { printable } from '../../schemas/values/text.js';
import { type OutputOptions, osUser, type StoreOptions } from '../options/common.js';
import { colours, print, printAside, printJson } from '../process/output.js';
import { interruption } from '../process/signals.js';
import { namesOf } from '../project/names.js';
import { openCode } from '../project/open-code.js';
import { command } from '../render/command.js';
import { WorkerLog } from '../render/worker-log.js';
import { inboxDatabase, withEngine } from '../store/engine.js';
import { addressOf, publicAddress } from './address.js';
import { withHealth } from './health.js';
import { listen } from './listen.js';
import { IN_DATABASE, receiversOf, sharedSecretWarning } from './secret.js';

export interface ServeOptions extends OutputOptions, StoreOptions {
  port: number;
  host: string;
  url?: string;
  webhook?: string[];
  concurrency?: number;
}

const onError = (error: unknown): void => printAside('warning', messageOf(error));

export async function serve(options: ServeOptions): Promise<void> {
  const { host, port, concurrency, json } = options;
  const outside = publicAddress(options);
  const receivers = new Set(options.webhook?.map((text) => addressOf('--webhook', text).href));
  const loaded = await (await openCode(options)).toDriveAll();
  const signal = interruption();
  const log = new WorkerLog(options, loaded.workflows);
  const senders: WebhookSender[] = [];
  const onEvent = (event: LoggedEvent): void => {
    if (changesListings(event)) for (const sender of senders) sender.wake();
    log.onEvent(event);
  };

  await withEngine(options, { ...loaded, concurrency, onEvent, create: true }, async (engine) => {
    const tokens = await openTokens(inboxDatabase(options));
    const endings: (() => unknown)[] = [() => tokens.close()];
    try {
      const listener = await listen(host, port, (local) => {
        const { origin, pathname } = outside ?? local;
        const inbox = createInbox({
          engine,
          authenticate: tokens,
          origin,
          basePath: pathname,
          drive: false,
          signal,
          onError,
        });
        return withHealth(engine, signal, inbox);
      });
      endings.unshift(listener.close);
      const url = outside ?? listener.url;
      for await (const sender of startWebhooks(engine, receivers, url, options)) {
        senders.push(sender);
        endings.unshift(sender.stop);
      }
      await greet(url, tokens, namesOf(loaded.workflows), options);
      await engine.work({ signal, onError });
    } finally {
      for (const end of endings) await end();
    }
  }).finally(log.flush);
  if (!json) print('Stopped.');
}

async function* startWebhooks(
  engine: Engine,
  urls: ReadonlySet<string>,
  inbox: URL,
  options: ServeOptions,
): AsyncGenerator<WebhookSender> {
  if (urls.size === 0) return;
  const receivers = await receiversOf([...urls], options);
  for (const [index, { url, source }] of receivers.entries()) {
    printAside('note', `webhook ${index + 1}, at ${new URL(url).origin}, is signed with the secret in ${source}`);
  }
  if (receivers.some(({ source }) => source === IN_DATABASE))
    printAside('note', `to see a secret: ${command(options, 'webhook-secret', 'URL')}`);
  const warning = sharedSecretWarning(receivers);
  if (warning) printAside('warning', warning);
  const { temporal, namespace, taskQueue } = options;
  const engineName = temporal === undefined ? '' : JSON.stringify([temporal, namespace, taskQueue]);
  // On Temporal each poll is a listing query.
  const idle = temporal === undefined ? undefined : '3s';
  const db = inboxDatabase(options);
  for (const { url, secret } of receivers) {
    yield sendWebhooks({ engine, engineName, url, secret, inboxUrl: inbox.href, db, idle, onError });
  }
}

async function greet(url: URL, tokens: Tokens, workflows: string[], options: ServeOptions): Promise<void> {
  const links = new Links(url.href);
  const name = osUser();
  // Whoever starts the server can read the database, so `admin` gives them nothing new.
  const isNeeded = name !== undefined && (await Tokens.storeOf(tokens).needsLink());
  const code = isNeeded ? await tokens.createLink({ name, admin: true }) : undefined;
  const signInUrl = code && links.to('/sign-in', { code });
  if (url.protocol === 'http:' && !isLoopback(url.hostname)) {
    printAside(
      'warning',
      'tokens cross the network unencrypted: put an HTTPS proxy in front, and give its address as --url',
    );
  }
  if (options.json) {
    printJson({ url: links.base, signInUrl, workflows });
    return;
  }
  print(
    `${colours.bold('The inbox is at')} ${colours.cyan(links.to('/'))}`,
    signInUrl
      ? ['', `Sign in as ${printable(name ?? '')}, once and within an hour:`, `  ${colours.cyan(signInUrl)}`]
      : [
          '',
          'If you have lost your way in, make yourself a token:',
          `  ${colours.cyan(command(options, 'token', 'create', name ?? 'NAME', '--admin'))}`,
        ],
    ['', 'To let someone in, give them a token:', `  ${colours.cyan(command(options, 'token', 'create', 'NAME'))}`, ''],
  );
  printAside('note', `working on ${listed(workflows)}; press Ctrl-C to stop`);
}
