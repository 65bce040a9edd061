import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { engineOn, loadDefault } from '../engines.mjs';
import { writeProject } from '../projects.mjs';
import { STORES } from './stores.mjs';

const RANGE = 'const range = (length, make) => Array.from({ length }, (_, n) => make(n));';
const NAMED =
  'const named = (prefix, length, make) => Object.fromEntries(range(length, (n) => [prefix + n, make(n)]));';

function filesOf(name, { input = 'z.object({ size: z.int() })', options, handlers }) {
  return {
    'grid.workflow.ts': `import { approval, atMost, check, each, neverAfter, requireBefore, requireHumanBefore, step, tool, wait, workflow } from 'remand';
      import { z } from 'zod';
      ${RANGE}
      export default workflow('${name}', { input: ${input}, ${options} });`,
    'grid.handlers.ts': `import { randomBytes } from 'node:crypto';
      import { implement } from './grid.gen.js';
      ${RANGE}
      ${NAMED}
      export default implement({ ${handlers} });`,
  };
}

export const handlersIn = (project) => join(project, 'grid.handlers.ts');

export async function withEngine(place, use) {
  const engine = await engineOn(place.options, []);
  try {
    return await use(engine);
  } finally {
    await engine.close();
  }
}

/** The projects and databases of one run of the grid. Compiling and filling are slow, so cells share the results. */
export class Workspace {
  #projects = new Map();
  #filled = new Map();

  constructor(root) {
    this.root = root;
  }

  /** A workflow is named after its source, so that one engine can have it in several sizes. */
  project(feature, size) {
    const source = feature.workflow(size);
    const workflow = `w${createHash('sha256').update(JSON.stringify(source)).digest('hex').slice(0, 8)}`;
    if (!this.#projects.has(workflow)) {
      const write = (folder, version) => writeProject(mkdtempSync(join(this.root, folder)), filesOf(workflow, version));
      const projectBefore = feature.before && write('before-', feature.before(size));
      this.#projects.set(workflow, { workflow, project: write('project-', source), projectBefore });
    }
    return this.#projects.get(workflow);
  }

  emptyPlace(server) {
    const folder = mkdtempSync(join(this.root, 'place-'));
    mkdirSync(join(folder, '.remand'));
    writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
    return { folder, ...server.place(folder) };
  }

  async filledPlace(server, feature, size) {
    const { workflow, project } = this.project(feature, size);
    const key = `${server.name} ${workflow} ${size}`;
    if (!this.#filled.has(key)) {
      const [place, loaded] = [this.emptyPlace(server), await loadDefault(handlersIn(project))];
      await withEngine(place, (engine) => feature.fill(engine, loaded, size, STORES[server.name].startsAtOnce));
      this.#filled.set(key, place);
    }
    return this.#filled.get(key);
  }
}
