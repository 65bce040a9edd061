// A door is an interface that users call. `open` gives `measure(trial, profile)` and `close()`, and `measure` runs the
// feature's `act` with these calls. A door that has no such call says why, in `lacks`.
//
//   start(workflow, input, runId)     answer(requestId, answer)     send(runId, label, value, key)     migrate(runId)
//   finish(runId)                     waits until the run has ended, and drives it if the door leaves that to its caller
//   runs(count)  pending(person)  request(id)  timeline(runId)  audit()  diff()  page(path)     what was read, as text
import { cli } from './cli.mjs';
import { http } from './http.mjs';
import { library } from './library.mjs';

export const DOORS = { library, cli, http };
