import { startBouncer, startServer } from './cluster.mjs';

/** One server and one PgBouncer for all the files. A test that stops a server starts its own. */
export default async function setup({ provide }) {
  const server = await startServer();
  const bouncer = await startBouncer(server.url).catch(async (thrown) => {
    await server.stop();
    throw thrown;
  });
  provide('postgres', { direct: server.url, pgbouncer: bouncer.url });
  return async () => {
    await bouncer.stop();
    await server.stop();
  };
}
