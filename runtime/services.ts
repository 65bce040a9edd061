import type { Json } from '../schemas/values/json.js';
import type { Workflow } from './workflow.js';

/** What a `services` function is told. It is the same in whichever process drives the run. */
export interface ServedRun {
  readonly id: string;
  readonly workflow: string;
  readonly input: Json | undefined;
  readonly startedBy: string | undefined;
}

/** What handlers get as `services`, or a function that gives it before each attempt. It is never stored. */
export type ServicesOption<Services> = Services | ((run: ServedRun) => Services | PromiseLike<Services>);

/** What a handler has besides, once `implement<Services>(…)` has named the type. */
export type ServicesContext<Services> = unknown extends Services ? unknown : { readonly services: Services };

export interface NeedsServices<Services> {
  /** Never set: it makes an engine without the services that the handlers need a type error. */
  readonly needsServices?: (services: Services) => void;
}

/** What all of some workflows need. */
type ServicesOf<Given> = [Given] extends [NeedsServices<infer Services>] ? Services : unknown;

/** An engine's workflows, and `services` of the type that their handlers need. */
export type WithServices<Given> = { workflows: readonly Given[] } & (unknown extends ServicesOf<Given>
  ? { services?: ServicesOption<object> | undefined }
  : { services: ServicesOption<ServicesOf<Given>> });

/** Workflows, and what their handlers need. It is the default export of the module that `--app` names. */
export interface App<Services = object> {
  /** Of several versions of one workflow, the last is the one that runs migrate to. */
  workflows: readonly (Workflow & NeedsServices<Services>)[];
  services?: ServicesOption<Services> | undefined;
}
