import { setTimeout as sleep } from 'node:timers/promises';
import { RemandError } from '../../../errors.js';
import { ASKED_AT, CHANGED_AT, DUE_AT, STARTED_AT, TAGS } from '../attributes.js';
import { detailsOf, type Server, STATUS, statusOf } from '../server.js';

/** A server caches its search attributes, so new ones take a while to work. */
const TRIES = 60;
/** `code` is the `IndexedValueType` of Temporal's API. */
const ATTRIBUTES = [
  { name: TAGS.name, type: 'KeywordList', code: 7 },
  { name: CHANGED_AT.name, type: 'Datetime', code: 6 },
  ...[STARTED_AT, ASKED_AT, DUE_AT].map(({ name }) => ({ name, type: 'Keyword', code: 2 })),
];

const registered = new WeakMap<Server, Promise<void>>();

/** Makes sure that the namespace has the search attributes by which runs are listed. */
export function requireAttributes(server: Server): Promise<void> {
  const known =
    registered.get(server) ??
    register(server).catch((thrown: unknown) => {
      registered.delete(server);
      throw thrown;
    });
  registered.set(server, known);
  return known;
}

async function register(server: Server): Promise<void> {
  const { namespace, connection } = server;
  for (let tries = 0; !(await knows(server, ATTRIBUTES)); tries++) {
    const lacking: typeof ATTRIBUTES = [];
    for (const attribute of ATTRIBUTES) if (!(await knows(server, [attribute]))) lacking.push(attribute);
    if (lacking.length === 0) return;
    if (tries === TRIES) throw missing(server, lacking, 'the server does not show them');
    if (tries > 0) await sleep(500);
    // Two processes that add attributes at once can lose one, so each try adds them again.
    const searchAttributes = Object.fromEntries(lacking.map(({ name, code }) => [name, code]));
    try {
      await server.call(() => connection.operatorService.addSearchAttributes({ namespace, searchAttributes }));
    } catch (thrown) {
      if (statusOf(thrown) !== STATUS.exists) throw missing(server, lacking, detailsOf(thrown));
    }
  }
}

function missing(
  { endpoint: { namespace, address } }: Server,
  lacking: typeof ATTRIBUTES,
  reason: string,
): RemandError {
  const own = lacking.map(({ name, type }) => `--name ${name} --type ${type}`).join(' ');
  const cloud = lacking.map(({ name, type }) => `--search-attribute ${name}=${type}`).join(' ');
  const message = [
    `the namespace "${namespace}" at ${address} lacks Remand's search attributes, and adding them failed (${reason}); have them added`,
    `  on your own server: temporal operator search-attribute create --namespace ${namespace} ${own}`,
    `  on Temporal Cloud: tcld namespace search-attributes add --namespace ${namespace} ${cloud}`,
  ];
  return new RemandError('store-unavailable', message.join('\n'));
}

/** Asks by using them, since Temporal Cloud lets no client list them. */
async function knows(server: Server, attributes: typeof ATTRIBUTES): Promise<boolean> {
  const query = attributes.map(({ name }) => `${name} = '2000-01-01T00:00:00Z'`).join(' AND ');
  try {
    await server.call(() => server.service.listWorkflowExecutions({ namespace: server.namespace, query, pageSize: 1 }));
    return true;
  } catch (thrown) {
    if (statusOf(thrown) === STATUS.invalid) return false;
    throw thrown;
  }
}
