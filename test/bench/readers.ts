// Each MyProxy selects the Secret that is labelled for it.
import { MyProxyKind } from '../../apis/myproxy.js';
import { defineController, defineOperator, kinds } from '../../toolkit/index.js';

const readers = defineController(MyProxyKind, {
  selects: [kinds.Secret],
  async reconcile({ metadata: { name } }, ctx) {
    const found = await ctx.select(kinds.Secret, { labels: { matchLabels: { reader: name } } });
    const message = found.map(({ data }) => data.value.length).join();
    return { ready: { holds: true, reason: 'Read', message } };
  },
});

await defineOperator({ name: 'readers', controllers: [readers] }).run();
