import { condition, defineUpdate, proxyActivities, setHandler } from '@temporalio/workflow';

const { nothing, analyse, implement, test } = proxyActivities({ startToCloseTimeout: '1m' });

export async function chain(length) {
  for (let index = 0; index < length; index++) await nothing();
  return length;
}

export async function shipIt({ ticket }) {
  let decide;
  // An answer that comes early waits for its question, so the client need not poll.
  setHandler(defineUpdate('answer'), async (answer) => {
    await condition(() => decide !== undefined);
    decide(answer);
    decide = undefined;
  });
  const analysis = await analyse(ticket);
  for (let note = ''; ; ) {
    const change = await implement(analysis, note);
    if (!(await test(change))) continue;
    const answer = await new Promise((resolve) => {
      decide = resolve;
    });
    if (answer.approved) return nothing().then(() => change);
    ({ note } = answer);
  }
}
