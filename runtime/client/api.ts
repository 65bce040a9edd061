import type { Duration } from '../../schemas/declaration/duration.js';
import type { AnswerTo, Contract, ListedRunOf, RequestOf, ResolutionOf, RunOf } from '../../schemas/run/contract.js';
import type { Request, Run, RunStatus } from '../../schemas/run/views.js';
import type { JsonObject } from '../../schemas/values/json.js';
import type { Chunk, Claim, LoggedEvent, Page, WatchOptions } from '../engine/api.js';

/** What the caller gets of a run or a request that they may not read. Its values are missing, so it is not typed. */
export type Outline<View> = View & { withheld: true };

type Whole<View> = View & { withheld?: undefined };
type ShownRequest<Types extends Contract> = Whole<RequestOf<Types>> | Outline<Request>;
type ShownRun<Types extends Contract, Typed = RunOf<Types>> =
  Whole<Typed> | Outline<Omit<Run, 'requests'> & { requests: ShownRequest<Types>[] }>;

type RunFilter = Page & { status?: RunStatus | undefined; startedBy?: string | undefined };
type RequestFilter = Page & { runId?: string | undefined; all?: boolean | undefined };
type AnyAnswer =
  | {
      approved: boolean;
      note?: string | undefined;
      target?: string | undefined;
      items?: readonly (string | number)[] | undefined;
      form?: unknown;
    }
  | { value?: unknown };
type SendOptions = { id?: string | undefined; key?: string | number | undefined };
type Listing<Name extends string, Item> = Record<Name, Item[]> & { next: string | null };

/** The calls whose arguments are the same for every workflow. */
interface Calls<RunView, RequestView> {
  get(runId: string): Promise<RunView>;
  request(requestId: string): Promise<RequestView>;
  events(
    runId: string,
    page?: { after?: number | string | undefined; limit?: number | undefined },
  ): Promise<Listing<'events', LoggedEvent & { withheld?: true }>>;
  /** Follows a run until it ends for good or the signal fires. If the connection breaks, it goes on where it was. */
  watch(runId: string, options?: WatchOptions): AsyncIterable<LoggedEvent | Chunk>;
  claim(requestId: string, options?: { for?: Duration | undefined }): Promise<Claim>;
  release(requestId: string, options: { claim: string }): Promise<void>;
  delegate(requestId: string, delegation: { to: string; from?: string | undefined }): Promise<RequestView>;
  cancel(runId: string, options?: { note?: string | undefined; abandon?: boolean | undefined }): Promise<RunView>;
  retry(runId: string): Promise<RunView>;
}

type AnyRequest = Request & { withheld?: true };
type AnyRun = Omit<Run, 'requests'> & { requests: AnyRequest[]; withheld?: true };

/** The HTTP API. No call waits for a run to be driven. One that the server refuses throws `ApiError`. */
export interface Client extends Calls<AnyRun, AnyRequest> {
  /** The calls for one workflow. Give it the `Contract` of the generated module, imported as a type. */
  of<Types extends Contract>(workflow: string): WorkflowClient<Types>;
  me(): Promise<{ name: string; groups: string[]; admin: boolean; operator: boolean }>;
  /** Those that the caller may start, each with the JSON Schema of its input. */
  workflows(): Promise<{ workflows: { name: string; description?: string; input: JsonObject }[] }>;
  runs(filter?: RunFilter & { workflow?: string | undefined }): Promise<Listing<'runs', AnyRun>>;
  requests(filter?: RequestFilter & { workflow?: string | undefined }): Promise<Listing<'requests', AnyRequest>>;
  start(workflow: string, input?: unknown, options?: { id?: string | undefined }): Promise<AnyRun>;
  answer(requestId: string, answer: AnyAnswer & { claim?: string | undefined }): Promise<AnyRun>;
  send(runId: string, label: string, value: unknown, options?: SendOptions): Promise<AnyRun>;
  resolve(runId: string, label: string, resolution: ResolutionOf<unknown>): Promise<AnyRun>;
}

/** Like `engine.of`, it refuses a run or a request of another workflow. Test `withheld` to know that values are there. */
export interface WorkflowClient<Types extends Contract = Contract> extends Calls<ShownRun<Types>, ShownRequest<Types>> {
  runs(filter?: RunFilter): Promise<Listing<'runs', ShownRun<Types, ListedRunOf<Types>>>>;
  requests(filter?: RequestFilter): Promise<Listing<'requests', ShownRequest<Types>>>;
  /** Whoever starts a run may read it. */
  start(input: Types['startInput'], options?: { id?: string | undefined }): Promise<RunOf<Types>>;
  answer<Id extends string>(
    requestId: Id,
    answer: AnswerTo<Types, Id> & { claim?: string | undefined },
  ): Promise<ShownRun<Types>>;
  send<Label extends keyof Types['messages'] & string>(
    runId: string,
    label: Label,
    value: Types['messages'][Label],
    options?: SendOptions,
  ): Promise<ShownRun<Types>>;
  resolve<Label extends keyof Types['resolutions'] & string>(
    runId: string,
    label: Label,
    resolution: ResolutionOf<Types['resolutions'][Label]>,
  ): Promise<ShownRun<Types>>;
}
