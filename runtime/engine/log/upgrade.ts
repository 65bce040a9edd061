import { MANIFEST_FORMAT } from '../../../schemas/manifest/manifest.js';

// What earlier formats stored, as this one has it. Stored things are never rewritten: each is upgraded as it is read,
// before it is checked. Every function here must leave what is already current as it is.

type Stored = Readonly<Record<string, unknown>>;

export function upgradeEvent(stored: Stored): Stored {
  // Format 1 had no event for an irreversible step that ran twice, and marked a dropped result instead.
  if (stored.type !== 'result-dropped' || stored.message !== 'it passed') return stored;
  const { message: _message, ...rest } = stored;
  return { ...rest, type: 'late-success' };
}

export function upgradeManifest(stored: Stored): Stored {
  // Format 2 only added fields.
  return stored.formatVersion === 1 ? { ...stored, formatVersion: MANIFEST_FORMAT } : stored;
}
