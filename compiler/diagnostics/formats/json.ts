import type { Diagnostic } from '../diagnostic.js';

export function toJson(diagnostics: readonly Diagnostic[]): { diagnostics: object[] } {
  return {
    diagnostics: diagnostics.map(({ excerpt: _, related, ...diagnostic }) => ({
      ...diagnostic,
      related: related.map(({ excerpt: _, ...span }) => span),
    })),
  };
}
