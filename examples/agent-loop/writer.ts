export interface Brief {
  task: string;
  /** Every refusal so far: the output of a failed check, or a reviewer's words. */
  feedback: readonly { from: string; note: string }[];
  /** Fires when the answer is no longer wanted. */
  signal: AbortSignal;
}

// A model call goes in each of these two functions: put the brief in the prompt, pass `signal` to the client, and
// return the text of the reply. The scripted versions let the example run offline.

export async function writePlan({ task, feedback }: Brief): Promise<string> {
  const steps = [task, 'Keep test.js passing', ...feedback.map(({ note }) => note)];
  return steps.map((text, index) => `${index + 1}. ${text}`).join('\n');
}

/** The first draft has two faults. Each is mended once the gate that finds it has said so. */
export async function writeCode({ feedback }: Brief & { plan: string; draft: string | undefined }): Promise<string> {
  const heard = (gate: string): boolean => feedback.some(({ from }) => from === gate);
  return [
    ...(heard('review') ? ['/** Turns a title into lower-case words joined by hyphens. */'] : []),
    'export function slugify(title) {',
    `  const slug = title.toLowerCase().replace(/[^a-z0-9]+/g, '-');${heard('lint') ? '' : '  '}`,
    heard('tests') ? "  return slug.replace(/^-|-$/g, '');" : '  return slug;',
    '}',
    '',
  ].join('\n');
}
