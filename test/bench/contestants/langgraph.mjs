import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { Annotation, Command, END, interrupt, START, StateGraph } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';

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
