import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { packagePath } from '../../runtime/roots.js';
import { usageError } from '../process/exit.js';
import { print, printJson } from '../process/output.js';

export function addExplain(program: Command): void {
  program
    .command('explain')
    .description('show what a diagnostic means, with an example and its fix')
    .argument('[code]', 'a code such as target-not-upstream (default: list them all)')
    .action(async (given: string | undefined, { json }: { json?: boolean }) => {
      const [{ CODES }, { nearest, quote }] = await Promise.all([
        import('../../compiler/diagnostics/codes.js'),
        import('../../compiler/diagnostics/words.js'),
      ]);
      const entries = Object.entries(CODES).map(([code, entry]) => ({ code, ...entry }));
      if (given === undefined) {
        if (json) return printJson({ codes: entries });
        return print(...entries.map(({ code, summary }) => `${code.padEnd(24)}${summary.split(/(?<=\.) /)[0]}`));
      }
      const entry = entries.find(({ code }) => code === given);
      if (!entry) {
        const meant = nearest(given, Object.keys(CODES));
        throw usageError(
          `there is no code ${quote(given)}: ${meant ? `did you mean ${meant}?` : '`remand explain` lists them'}`,
        );
      }
      const explanation = sectionOf(entry.code);
      return json
        ? printJson({ ...entry, explanation })
        : print(`${entry.code} (${entry.severity})`, '', forTerminal(explanation));
    });
}

/** The page ships with the package, and a test keeps it equal to what the compiler prints. */
function sectionOf(code: string): string {
  const sections = readFileSync(packagePath('docs/diagnostics.md'), 'utf8').split(/^## /m);
  const section = sections.find((text) => text.startsWith(`${code}\n`));
  if (!section) throw new Error(`docs/diagnostics.md has no section on ${code}`);
  return section.slice(code.length).trim();
}

function forTerminal(markdown: string): string {
  return markdown.replace(/^```\w*\n(.*?)\n```$/gms, (_, code: string) => code.replace(/^(?=.)/gm, '    '));
}
