import type { Selector } from '../../../schemas/declaration/options.js';
import type { Wording } from '../problem.js';
import { nearest, quote, quoteList } from '../words.js';

/** `known` are the labels, or the tags, that the selector could have named. */
export function ruleUnmatched(facts: {
  rule: string;
  selector: Selector;
  noun: string;
  scope: 'workflow' | 'project';
  known: readonly string[];
}): Wording {
  const { rule, selector, noun, scope, known } = facts;
  if (typeof selector === 'object' && 'irreversible' in selector) {
    return {
      code: 'rule-unmatched',
      message: `rule ${quote(rule)} selects nothing: no step in this ${scope} is irreversible`,
      help: 'write irreversible: true on the step that it is for, or remove the rule',
    };
  }
  const [word, how] = typeof selector === 'string' ? [selector, 'labelled'] : [selector.tag, 'tagged'];
  const meant = nearest(word, known);
  const add =
    typeof selector === 'string' ? `add the ${noun} that it is for` : `add the tag to the ${noun} that it is for`;
  const choices = known.length > 0 ? `, name ${quoteList(known, 'or')} instead` : '';
  return {
    code: 'rule-unmatched',
    message: `rule ${quote(rule)} selects nothing: no ${noun} in this ${scope} is ${how} ${quote(word)}`,
    help: meant ? `did you mean ${quote(meant)}?` : `${add}${choices}, or remove the rule`,
  };
}

export function ruleDuplicate(id: string): Wording {
  return {
    code: 'rule-duplicate',
    message: `two rules have the id ${quote(id)}`,
    help: 'give each rule an id of its own',
  };
}
