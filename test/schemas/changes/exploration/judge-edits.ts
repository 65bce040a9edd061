import { isWeaker } from '../../../../schemas/changes/change.js';
import { compareManifests } from '../../../../schemas/changes/compare.js';
import { COSMETIC, LOOSENING } from './edits.js';
import { generatePair } from './pairs.js';
import { generateScopedPair } from './scoped-pairs.js';
import { findScopedWeakening } from './scoped-starts.js';
import { findWeakening } from './starts.js';

export const FAMILIES = ['conditional', 'guarded', 'staffed', 'scoped'];

/** Sets what the comparison says of random edits beside what the machine does. `missed` must stay empty. */
export function judgeEdits(family, firstSeed, pairs) {
  const result = {
    missed: [],
    falseAlarms: [],
    weakening: 0,
    harmless: 0,
    cosmetic: 0,
    loosening: 0,
    unusable: 0,
    unjudged: 0,
  };
  for (let seed = firstSeed; seed < firstSeed + pairs; seed++) {
    const pair = family === 'scoped' ? generateScopedPair(seed) : generatePair(family, seed);
    const name = `${family} seed ${seed} (${pair?.edit})`;
    const [weaker] = pair ? compareManifests(pair.before.manifest, pair.after.manifest).filter(isWeaker) : [];
    if (pair && pair.edit in COSMETIC) {
      result.cosmetic++;
      if (weaker) result.missed.push(`${name} is called weaker: ${weaker.message}`);
      if (pair.before.manifest.fingerprint !== pair.after.manifest.fingerprint) result.missed.push(`${name} migrates`);
      continue;
    }
    const found = pair && (family === 'scoped' ? findScopedWeakening : findWeakening)(pair);
    if (!found) result.unjudged++;
    else if (found.weakening) {
      result.weakening++;
      if (!weaker) result.missed.push(`${name}: ${found.weakening}`);
    } else if (pair.edit in LOOSENING) result.loosening++;
    // In a workflow that does not compile or never passes, even a removed gate can make no difference.
    else if (!pair.compiles || !found.canPass) result.unusable++;
    else {
      result.harmless++;
      if (weaker) result.falseAlarms.push(`${name}: ${weaker.message}`);
    }
  }
  return result;
}
