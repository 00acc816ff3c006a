import { type ObjectOf, celRule, defineKind, withOlderVersion } from 'cdk8s-tictactoe/operator';
import * as v from 'valibot';

const Name = v.pipe(v.string(), v.regex(/^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$/), v.maxLength(253));

export const DatabaseServer = defineKind({
  group: 'data.example.com',
  version: 'v1',
  kind: 'DatabaseServer',
  scope: 'Cluster',
  spec: v.object({
    host: v.pipe(v.string(), v.regex(/^[-.:\w]+$/), v.description('A DNS name or an IP address.')),
    port: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65535)), 5432),
    adminSecret: v.pipe(
      v.object({ namespace: Name, name: Name }),
      v.description('Has the username and password of a role with CREATEDB and CREATEROLE.'),
    ),
  }),
  status: v.object({
    databases: v.pipe(v.number(), v.integer(), v.description('How many Databases name this server.')),
  }),
  columns: [
    'Ready',
    'Reason',
    { name: 'Databases', type: 'integer', jsonPath: '.status.databases' },
    'Message',
  ],
});

export type Server = ObjectOf<typeof DatabaseServer>;

const server = v.pipe(
  Name,
  v.description('The name of a DatabaseServer.'),
  celRule('self == oldSelf', 'cannot be changed, since the data would stay behind'),
);

const DatabaseV1 = defineKind({
  group: 'data.example.com',
  version: 'v1',
  kind: 'Database',
  spec: v.object({
    server,
    passwordRevision: v.optional(
      v.pipe(v.number(), v.integer(), v.description('Change it to get a new password.')),
      1,
    ),
    deletionPolicy: v.optional(
      v.pipe(v.picklist(['Retain', 'Delete']), v.description('What becomes of the data and the Secret.')),
      'Retain',
    ),
  }),
});

export const DatabaseV1Alpha1 = defineKind({
  group: 'data.example.com',
  version: 'v1alpha1',
  kind: 'Database',
  spec: v.object({
    server,
    keep: v.optional(v.pipe(v.boolean(), v.description('Whether the data and the Secret outlive it.')), true),
  }),
});

export const Database = withOlderVersion(DatabaseV1, {
  kind: DatabaseV1Alpha1,
  deprecated: true,
  up: ({ spec }) => ({ spec: { server: spec.server, deletionPolicy: spec.keep ? 'Retain' : 'Delete' } }),
  // The toolkit keeps `passwordRevision` in an annotation meanwhile.
  down: ({ spec }) => ({ spec: { server: spec.server, keep: spec.deletionPolicy === 'Retain' } }),
});
