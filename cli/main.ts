#!/usr/bin/env node
import Module from 'node:module';
import { fileURLToPath } from 'node:url';

// From version 22, Node can keep what it compiles for the next command. It must be told before the rest is loaded.
// The cache is inside this package, where only those can change it who can change the package.
const cache = fileURLToPath(new URL('../../node_modules/.cache/remand/compiled', import.meta.url));
Reflect.get(Module, 'enableCompileCache')?.(cache);

const { runCommand } = await import('./run-command.js');
await runCommand();
