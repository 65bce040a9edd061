import { launch } from './cli.js';

export function declarationText(name, steps, options = '') {
  return `import { approval, artifact, check, step, workflow } from 'remand';
import { z } from 'zod';
export default workflow('${name}', {
  steps: [${steps}],
  ${options}
});
`;
}

export function configText(options) {
  return `import { defineConfig, requireHumanBefore } from 'remand';
export default defineConfig({ ${options} });
`;
}

/** The code and the message of what importing a file throws, or nothing. */
export async function importError(project, file) {
  const script = `import { importModule } from 'remand/compiler';
    await importModule(${JSON.stringify(file)}).catch(({ code, message }) => console.log(code + ': ' + message));`;
  const { stdout, stderr } = await launch(process.execPath, ['--input-type=module', '-e', script], project.root).ended;
  return stdout + stderr;
}
