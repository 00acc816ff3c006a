// A Database cannot change its server, so a mistyped name is refused before it is stored.
import { defineAdmissionController } from 'cdk8s-tictactoe/operator';
import { Database, DatabaseServer } from './kinds.js';

export const databaseAdmission = defineAdmissionController(Database, {
  reads: [DatabaseServer],

  async validateCreate({ spec }, context) {
    const server = await context.get(DatabaseServer, spec.server);
    if (!server)
      context.refuse(`There is no DatabaseServer ${spec.server}. Create it first, or name another.`);
    else if (server.metadata.deletionTimestamp)
      context.warn(`The DatabaseServer ${spec.server} is being deleted.`);
  },
});
