import { join } from 'node:path';
import { expect } from 'vitest';
import { CHECKOUT, createProject, type Folder, launch } from './cli.js';

const DECLARATION = `import { approval, step, workflow } from 'remand';
import { z } from 'zod';

export default workflow('ship-it', {
  input: z.object({ ticket: z.string() }),
  steps: [
    step('implement', { output: z.string() }),
    approval('approve', {
      question: 'Ship it?',
      target: 'implement',
      maxKickbacks: 2,
      form: z.object({ channel: z.enum(['stable', 'beta']) }),
    }),
    step('deploy', { irreversible: true, output: z.string() }),
  ],
});
`;

const HANDLERS = `import type { Services } from './services.js';
import { implement } from './ship-it.gen.js';

export default implement<Services>({
  implement: ({ input, findings }) => [input.ticket, ...findings.map(({ note }) => note)].join(': '),
  deploy: ({ outputs, services }) => services.deploy(outputs.implement, outputs.approve.form.channel),
});
`;

const SERVICES = `export interface Services {
  deploy(change: string, channel: string): string;
}
export const services: Services = { deploy: (change, channel) => \`\${change} is on \${channel}\` };
`;

/** A workflow with a form and services, which are what a built application finds hardest to reach. */
export function writeShipIt(folder: Folder, place = 'src', extension = '.js') {
  folder.write(`${place}/ship-it.workflow.ts`, DECLARATION);
  folder.write(`${place}/ship-it.handlers.ts`, HANDLERS.replaceAll('.js', extension));
  folder.write(`${place}/services.ts`, SERVICES);
}

export function writeTsconfig(folder: Folder, place = '.', more = {}) {
  const compilerOptions = { strict: true, module: 'nodenext', target: 'es2023', skipLibCheck: true, types: ['node'] };
  const built = { ...compilerOptions, rootDir: 'src', outDir: 'dist', ...more };
  folder.write(`${place}/tsconfig.json`, JSON.stringify({ compilerOptions: built, include: ['src'] }));
}

const APP = `import { services } from './services.js';
import shipIt from './ship-it.handlers.js';
export default { workflows: [shipIt], services };
`;
export const INPUT = ['--input', '{"ticket":"T-1"}'];
export const FORM = ['--form', '{"channel":"beta"}'];

/** A project with that workflow and `src/app.ts`, not yet compiled. */
export function sources() {
  const project = createProject();
  writeShipIt(project);
  writeTsconfig(project);
  project.write('src/app.ts', APP);
  return project;
}

export async function build(project) {
  expect(await project.remand('compile')).toMatchObject({ code: 0 });
  const built = await launch(process.execPath, [join(CHECKOUT, 'node_modules/typescript/bin/tsc')], project.root).ended;
  expect(built).toMatchObject({ code: 0, stdout: '' });
}
