import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { Annotation, Command, END, interrupt, Send, START, StateGraph } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';

const appended = () => Annotation({ reducer: (all, more) => all.concat(more), default: () => [] });

export function open({ db, full }) {
  const checkpointer = SqliteSaver.fromConnString(db);
  if (full) checkpointer.db.pragma('synchronous = FULL');
  const thread = () => ({ configurable: { thread_id: randomUUID() }, durability: 'sync', recursionLimit: 2000 });
  return {
    close() {
      if (!checkpointer.db.open) return;
      assert.equal(checkpointer.db.pragma('synchronous', { simple: true }), full ? 2 : 1);
      checkpointer.db.close();
    },

    chain(length) {
      let ran = 0;
      const graph = new StateGraph(Annotation.Root({ unused: Annotation() }));
      for (let index = 0; index < length; index++) {
        graph.addNode(`s${index}`, () => void ran++).addEdge(index === 0 ? START : `s${index - 1}`, `s${index}`);
      }
      const compiled = graph.addEdge(`s${length - 1}`, END).compile({ checkpointer });
      return async () => {
        ran = 0;
        await compiled.invoke({}, thread());
        assert.equal(ran, length);
      };
    },

    // Plain objects are cheaper for it to store than its own classes of messages.
    loop(turns) {
      const graph = new StateGraph(Annotation.Root({ messages: appended() }))
        .addNode('model', ({ messages }) => ({
          messages: [{ text: 'a'.repeat(500), input: { turn: messages.length / 2 } }],
        }))
        .addNode('lookup', () => ({ messages: [{ text: 'b'.repeat(100) }] }))
        .addEdge(START, 'model')
        .addEdge('model', 'lookup')
        .addConditionalEdges('lookup', ({ messages }) => (messages.length < 2 * turns ? 'model' : END), ['model', END])
        .compile({ checkpointer });
      return async () => assert.equal((await graph.invoke({}, thread())).messages.length, 2 * turns);
    },

    list(length) {
      const list = Array.from({ length }, (_, index) => index);
      const graph = new StateGraph(Annotation.Root({ list: Annotation(), doubled: appended() }))
        .addNode('double', ({ item }) => ({ doubled: [item * 2] }))
        .addConditionalEdges(START, (state) => state.list.map((item) => new Send('double', { item })), ['double'])
        .addEdge('double', END)
        .compile({ checkpointer });
      return async () => assert.equal((await graph.invoke({ list }, thread())).doubled.length, length);
    },

    shipIt() {
      const keys = ['ticket', 'analysis', 'csv', 'tested', 'approved', 'note', 'deployed'];
      const graph = new StateGraph(Annotation.Root(Object.fromEntries(keys.map((key) => [key, Annotation()]))))
        .addNode('analyse', ({ ticket }) => ({ analysis: `export for ${ticket}` }))
        .addNode('implement', ({ analysis, note }) => ({ csv: analysis + (note ?? '') }))
        .addNode('test', ({ csv }) => ({ tested: csv !== '' }))
        .addNode('approve', ({ csv }) => interrupt({ csv }))
        .addNode('deploy', () => ({ deployed: true }))
        .addEdge(START, 'analyse')
        .addEdge('analyse', 'implement')
        .addEdge('implement', 'test')
        .addConditionalEdges('test', ({ tested }) => (tested ? 'approve' : 'implement'), ['approve', 'implement'])
        .addConditionalEdges('approve', ({ approved }) => (approved ? 'deploy' : 'implement'), ['deploy', 'implement'])
        .addEdge('deploy', END)
        .compile({ checkpointer });
      return async () => {
        const config = thread();
        await graph.invoke({ ticket: 'T-1' }, config);
        await graph.invoke(new Command({ resume: { approved: false, note: ' with a header' } }), config);
        const { deployed, csv } = await graph.invoke(new Command({ resume: { approved: true } }), config);
        assert.deepEqual([deployed, csv], [true, 'export for T-1 with a header']);
      };
    },
  };
}
