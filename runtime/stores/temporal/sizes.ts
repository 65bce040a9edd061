import type { Outcome } from '../../machine/index.js';

const MEBIBYTE = 1024 * 1024;

export const VALUE_BYTES = 1.5 * MEBIBYTE;
/** Temporal takes payloads of 2 MiB, and an offer or an id may still be added to what is measured. */
const PAYLOAD_BYTES = 1.95 * MEBIBYTE;
/** A history holds 50 MiB, and a value is in it twice: as it arrived, and in the log. */
const LOG_BYTES = 20 * MEBIBYTE;
/** A full run must still take a plain answer, and record how it ended. */
const SMALL_BYTES = 8 * 1024;

export function bytesOf(data: unknown): number {
  return Buffer.byteLength(JSON.stringify(data));
}

/** Says why Temporal cannot take a value, in this payload, for a run whose log has so many bytes. */
export function whyTooLarge(value: unknown, payload: unknown, logBytes: number): string | undefined {
  const bytes = bytesOf(payload);
  const help = 'keep it in a file, as an artifact()';
  if (bytes > VALUE_BYTES && bytesOf(value ?? null) > VALUE_BYTES) {
    return `is larger than the limit of ${VALUE_BYTES / MEBIBYTE} MiB on Temporal: ${help}`;
  }
  if (bytes > PAYLOAD_BYTES)
    return `is, with what goes with it, past Temporal's limit of 2 MiB for one message: ${help}`;
  if (bytes <= SMALL_BYTES || logBytes + bytes <= LOG_BYTES) return undefined;
  return `would take its run past the limit of ${LOG_BYTES / MEBIBYTE} MiB in all on Temporal: ${help}`;
}

/** An outcome that Temporal would refuse becomes a failure that says so. */
export function storable(label: string, outcome: Outcome, logBytes: number): Outcome {
  const value = outcome.kind === 'passed' ? outcome.output : outcome.kind === 'suspended' ? outcome.detail : null;
  const problem = whyTooLarge(value, outcome, logBytes);
  if (problem === undefined) return outcome;
  if (outcome.kind === 'failed') return { ...outcome, message: outcome.message.slice(0, 1000), stack: undefined };
  return { kind: 'failed', code: 'output-invalid', message: `what "${label}" returned ${problem}` };
}
