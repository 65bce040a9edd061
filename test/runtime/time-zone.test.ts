import { expect, onTestFinished, test, vi } from 'vitest';
import { timeZone } from '../../runtime/presentation/time.js';

test('a time is given the name that its zone had then, in whatever order times are asked for', () => {
  vi.stubEnv('TZ', 'America/New_York');
  onTestFinished(() => vi.unstubAllEnvs());
  const times = ['2030-01-15T12:00:00Z', '2030-07-15T12:00:00Z', '2030-12-15T12:00:00Z'];
  expect(times.map(timeZone)).toEqual(['EST', 'EDT', 'EST']);
});
