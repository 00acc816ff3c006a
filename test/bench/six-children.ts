// An owner with six unrelated children, on our toolkit. peers/controller-runtime/six.go is its rival.
import { MyProxyKind } from '../../apis/myproxy.js';
import { defineController, defineOperator, kinds } from '../../toolkit/index.js';

const six = defineController(MyProxyKind, {
  owns: [kinds.ConfigMap],
  reconcile: ({ metadata: { name } }, ctx) =>
    ctx.apply(
      [0, 1, 2, 3, 4, 5].map((index) => ({
        kind: 'ConfigMap',
        metadata: { name: `${name}-${index}` },
        data: { owner: name },
      })),
      { parallel: true },
    ),
});

await defineOperator({ name: 'six', controllers: [six] }).run();
