import type { Command } from 'commander';
import { RemandError } from '../../runtime/errors.js';
import { addPersonOptions, type PersonOptions, personOf } from '../options/common.js';
import { print, printJson } from '../process/output.js';

interface DelegateOptions extends PersonOptions {
  to: string;
  from?: string;
}

export function addDelegate(program: Command): void {
  const command = program
    .command('delegate')
    .description("hand an approver's seat on one request to someone else")
    .argument('<request>', 'the id of a request, or a start of it that fits no other')
    .requiredOption('--to <name>', 'who answers in their place; naming the approver takes the seat back')
    .option('--from <name>', 'whose seat it is (default: your own)');
  addPersonOptions(command).action(delegate);
}

async function delegate(requestId: string, options: DelegateOptions): Promise<void> {
  const { withEngine } = await import('../store/engine.js');
  const { seatOf } = await import('../../runtime/machine/index.js');
  const { delegationLines } = await import('../render/people.js');
  const { from, to } = options;
  const by = personOf(options);
  const request = await withEngine(options, { workflows: [] }, async (engine) => {
    const before = await engine.request(requestId);
    return engine.delegate(before.id, { by, from, to }, { via: 'cli' }).catch((error: unknown) => {
      const lacksSeat = from === undefined && before.delegable && seatOf(before, by) === undefined;
      if (!lacksSeat || !(error instanceof RemandError) || error.code !== 'delegation-refused') throw error;
      throw new RemandError(error.code, `${error.message} (say whose seat it is with --from)`, error.details);
    });
  });
  if (options.json) printJson(request);
  else print(delegationLines(request, to, options));
}
