import { fork } from 'node:child_process';
import { once } from 'node:events';

export const METER_FLAGS = ['--expose-gc', '--import', new URL('../meter.mjs', import.meta.url).href];

/** Starts a process that stays, with the meter in it. Whatever waits for that process fails if it exits. */
export function startMetered(file, words, { cwd, signal }) {
  const child = fork(file, words, { cwd, signal, killSignal: 'SIGKILL', execArgv: METER_FLAGS, silent: true });
  let log = '';
  child.stderr.on('data', (chunk) => {
    log = (log + chunk).slice(-2000);
  });
  const exited = once(child, 'exit').catch(() => {});
  const unlessExited = (promise) =>
    Promise.race([promise, exited.then(() => Promise.reject(new Error(`the process ended: ${log}`)))]);

  async function reply() {
    const [message] = await unlessExited(once(child, 'message'));
    if (message.error) throw new Error(message.error);
    return message;
  }

  function ask(message) {
    child.send(message);
    return reply();
  }

  return {
    stdout: child.stdout,
    unlessExited,
    reply,
    ask,
    /** `timed` does the work and gives its milliseconds. */
    async measure(timed, profile) {
      await ask({ meter: 'start', profile });
      const ms = await unlessExited(timed());
      return { ms, ...(await ask({ meter: 'stop' })) };
    },
    async close() {
      child.kill('SIGTERM');
      await exited;
    },
  };
}
