import { join } from 'node:path';
import { startMetered } from './metered.mjs';

export const library = {
  lacks: { diff: 'the library exports no diff', page: 'pages are served over HTTP' },

  async open({ place, app, signal }) {
    const words = [app, JSON.stringify(place.options)];
    const program = startMetered(join(import.meta.dirname, 'library-program.mjs'), words, {
      cwd: place.folder,
      signal,
    });
    program.stdout.resume();
    await program.reply();
    return {
      measure: (trial, profile) => program.measure(async () => (await program.ask({ trial })).ms, profile),
      close: program.close,
    };
  },
};
