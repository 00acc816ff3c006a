// Our side of the part `admission`.
import { MyProxyKind } from '../../apis/myproxy.js';
import { defineAdmissionController, defineOperator } from '../../toolkit/index.js';

const limit = defineAdmissionController(MyProxyKind, {
  validateCreate({ spec }, ctx) {
    if (spec.replicas > 10) ctx.refuse('too many replicas');
  },
});

await defineOperator({ name: 'replica-limit', controllers: [limit] }).run();
