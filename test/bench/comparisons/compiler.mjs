// The commands that read a whole project.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { node, nodeWithPeak, ratios } from '../measure.mjs';
import { CLI, git, large, payments, shipItDeclaration, writeProject } from '../projects.mjs';

function checking(folder, files) {
  const project = writeProject(folder, files);
  return () => {
    const { milliseconds, MB } = nodeWithPeak([CLI, 'check'], project);
    return { ms: milliseconds, MB };
  };
}

export const COMPILER = {
  check(folder) {
    const contestants = {};
    for (const count of [1, 200]) {
      const names = Array.from({ length: count }, (_, index) => `flow${index}`);
      const project = writeProject(join(folder, String(count)), Object.assign({}, ...names.map(shipItDeclaration)));
      writeFileSync(join(project, 'all.mjs'), names.map((name) => `import './${name}.workflow.ts';`).join('\n'));
      contestants[`check of ${count}`] = () => ({ ms: node([CLI, 'check'], project).milliseconds });
      contestants[`import of ${count}`] = () => ({ ms: node(['--import', 'tsx', 'all.mjs'], project).milliseconds });
    }
    return {
      title: 'a clean check of compiled workflows, against only importing them with tsx',
      contestants,
      targets: (medians) =>
        [1, 200].map((count) => ratios(medians, 'ms', `check of ${count}`)(`import of ${count}`, { most: 1.5 })),
    };
  },

  diff(folder) {
    const names = Array.from({ length: 200 }, (_, index) => `flow${index}`);
    const files = Object.assign({}, ...names.map(shipItDeclaration));
    const project = writeProject(folder, { ...files, '.gitignore': 'node_modules' });
    const commit = () => {
      git(project, 'add', '--all');
      git(project, 'commit', '--message', 'Change');
    };
    git(project, 'init', '--initial-branch', 'main');
    commit();
    for (const [file, text] of Object.entries(files)) {
      writeFileSync(join(project, file), text.replace('question:', "waiveWhen: { 'input.ticket': 'T-1' }, $&"));
    }
    node([CLI, 'compile'], project);
    commit();

    const timing = (command) => () => ({ ms: node([CLI, ...command.split(' ')], project).milliseconds });
    const diffs = {
      'diff, none changed': timing('diff'),
      'diff, all weaker': timing('diff --base HEAD~1 --allow-weaker'),
      'annotations, all weaker': timing('diff --base HEAD~1 --allow-weaker --format github'),
    };
    return {
      title: 'a diff of 200 workflows against a commit, and a clean check of them',
      contestants: { check: timing('check'), ...diffs },
      targets: (medians) => Object.keys(diffs).map((name) => ratios(medians, 'ms', name)('check', { most: 2 })),
    };
  },

  nodes(folder) {
    return {
      title: 'a clean check of one workflow in which every tenth node is a gate',
      contestants: {
        '1,000 nodes': checking(join(folder, 'small'), large(1000)),
        '10,000 nodes': checking(join(folder, 'large'), large(10_000)),
      },
      targets: (medians) =>
        ['ms', 'MB'].map((unit) => ratios(medians, unit, '10,000 nodes')('1,000 nodes', { most: 12 })),
    };
  },

  controls(folder) {
    const kinds = { plain: {}, '2,400 rules': { hasRules: true }, distinctFrom: { isDistinct: true } };
    const contestants = Object.entries(kinds).map(([name, controls], index) => [
      name,
      checking(join(folder, String(index)), payments(2400, controls)),
    ]);
    return {
      title: 'a clean check of 9,600 nodes with conditional rules, or distinctFrom on every approval, against neither',
      contestants: Object.fromEntries(contestants),
      targets: (medians) =>
        ['2,400 rules', 'distinctFrom'].map((name) => ratios(medians, 'ms', name)('plain', { most: 2 })),
    };
  },
};
