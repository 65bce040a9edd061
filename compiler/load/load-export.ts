import { parse } from 'node:path';
import { type Declared, type Frame, framesOf, isDeclared } from '../../schemas/declaration/calls.js';
import { exportWrong, moduleThrew } from '../diagnostics/catalogue/project.js';
import { type FileFault, isUsersFrame, readLines, shownPath } from '../diagnostics/diagnostic.js';
import { describeValue } from '../diagnostics/words.js';
import { importModule } from './import-module.js';

/** Runs a declaration or a config, and gives its default export or the reason that there is none. */
export async function loadExport<Kind extends 'workflow' | 'defineConfig'>(
  file: string,
  builder: Kind,
  cwd: string,
): Promise<{ call: Declared<Kind>; fault?: undefined } | { call?: undefined; fault: FileFault }> {
  const shown = shownPath(cwd, file);
  try {
    const { default: exported } = await importModule(file);
    if (isDeclared(exported, builder)) return { call: exported };
    const nothing =
      typeof exported === 'object' &&
      exported !== null &&
      exported.constructor === Object &&
      Object.keys(exported).length === 0;
    return { fault: { ...exportWrong(shown, builder, nothing ? undefined : exported), file } };
  } catch (thrown) {
    const { reason, frame = { file, line: 1, column: 1 } } = causeOf(thrown);
    const culprit = shownPath(cwd, frame.file);
    return { fault: { ...moduleThrew(culprit, reason.replaceAll(`${cwd}/`, '')), ...frame } };
  }
}

export function causeOf(thrown: unknown): { reason: string; frame?: Frame } {
  if (!(thrown instanceof Error)) return { reason: `it threw ${describeValue(thrown)}` };
  // A syntax error comes from esbuild, in another thread, as text. Its columns count bytes from 0.
  const [, file, line, column, reason] = /^(.+):(\d+):(\d+): ERROR: (.*)$/m.exec(thrown.message) ?? [];
  if (file && reason) {
    const text = readLines(file)[Number(line) - 1] ?? '';
    if (text.includes('\0'))
      return { reason: 'it is not UTF-8 text; save it as UTF-8', frame: { file, line: 1, column: 1 } };
    const before = Buffer.from(text).subarray(0, Number(column)).toString();
    return { reason, frame: { file, line: Number(line), column: before.length + 1 } };
  }
  const [first = ''] = thrown.message.split('\n');
  return { reason: first || thrown.name, frame: failedImport(thrown.message) ?? framesOf(thrown).find(isUsersFrame) };
}

/** Node names the module that it cannot find and the file that wanted it, but not the line. */
function failedImport(message: string): Frame | undefined {
  const [, wanted, file] = /^Cannot find \w+ '(.+?)'(?: imported from |\nRequire stack:\n- )(.+)/.exec(message) ?? [];
  if (!wanted || !file) return undefined;
  const namesIt = (quoted: RegExpExecArray): boolean => parse(quoted[2] ?? '').name === parse(wanted).name;
  for (const [index, text] of readLines(file).entries()) {
    const quoted = [...text.matchAll(/(?<=\b(?:from|import|require)[ (]*)(['"])(.+?)\1/g)].find(namesIt);
    if (quoted) return { file, line: index + 1, column: quoted.index + 1 };
  }
  return undefined;
}

/** A module that exits, or awaits for ever, would end the process as if all were well. */
export async function guardingExit<Result>(load: () => Promise<Result>): Promise<Result> {
  const complain = (): void => {
    process.stderr.write('error: a declaration or a config ended the process, or never finished loading\n');
    process.exitCode = 1;
  };
  process.on('exit', complain);
  try {
    return await load();
  } finally {
    process.off('exit', complain);
  }
}
