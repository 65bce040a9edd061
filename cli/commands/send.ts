import type { Command } from 'commander';
import { addPersonOptions, type PersonOptions, personOf } from '../options/common.js';
import { CommandError } from '../process/exit.js';

interface SendOptions extends PersonOptions {
  value?: string;
  key?: string;
  id?: string;
  drive: boolean;
}

export function addSend(program: Command): void {
  const command = program
    .command('send')
    .description('give a message to a wait, and resume the run')
    .argument('<run>', 'the id of a run')
    .argument('<label>', 'the wait')
    .option('--value <json|@file>', 'the message')
    .option('--key <key>', 'the key of the message, if the wait has one')
    .option('--id <id>', 'an id for the message; sending the same id again does nothing')
    .option('--no-drive', 'record the message and leave the run to a worker');
  addPersonOptions(command).action(send);
}

async function send(runId: string, label: string, options: SendOptions): Promise<void> {
  const { key, id, drive } = options;
  const { readJsonOption, suggestOption } = await import('../options/json.js');
  const { withEngine } = await import('../store/engine.js');
  const { recordThenDrive } = await import('../runs/record.js');
  const { templateOf } = await import('../../runtime/presentation/form-fields.js');
  const { messageSchemaOf, unusedMessageNote } = await import('../render/waits.js');
  const value = await readJsonOption('--value', options.value, 'message');
  const manifest = await withEngine(options, { workflows: [] }, (engine) => engine.manifest(runId));
  const schema = messageSchemaOf(manifest, label);

  await recordThenDrive(options, {
    kind: 'message',
    runId,
    manifest,
    needs: schema && { label, part: 'message' },
    drive,
    record: async (engine, missing) => {
      if (missing !== undefined) {
        const message = `nothing is sent, because a message to "${label}" cannot be checked until this is mended: ${missing}`;
        throw new CommandError('load-failed', message);
      }
      return engine
        .send(runId, label, value, { key, id, by: personOf(options) })
        .catch(suggestOption(key, '--key', 'KEY'))
        .catch(suggestOption(value, '--value', templateOf(schema), 'message'));
    },
    remark: (run, events) => unusedMessageNote(run, events, { label, key }),
  });
}
