import { expect } from 'vitest';
import { diagnose } from '../../support/build.js';

/** Each problem of a declaration, as its message, witness and help. */
export const saidOf = (declaration) =>
  diagnose(declaration).map(({ message, witness = [], help }) => [message, ...witness, help].join('\n'));

/** Matches a list of one text that has these parts in this order. */
export const one = (...parts) => [expect.stringMatching(new RegExp(parts.map(literally).join('[^]*')))];

const literally = (text) => text.replace(/[^\w ]/g, '\\$&');
