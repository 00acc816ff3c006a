// Which CRDs an install carries.
import { Testing } from 'cdk8s';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { OperatorCrds } from '../../constructs/index.js';
import { defineController, defineKind, defineOperator } from '../../toolkit/index.js';

const declare = (kind: string, group: string, spec = v.object({})) =>
  defineKind({ group, version: 'v1', kind, spec });
const controller = (kind, options = {}) => defineController(kind, { reconcile() {}, ...options });

const App = declare('App', 'ours.example.com');
const Plan = declare('Plan', 'ours.example.com');
const Database = declare('Database', 'theirs.example.com');
const Backup = declare('Backup', 'theirs.example.com');

function crdsOf(controllers, enable?: string[]) {
  const chart = Testing.chart();
  new OperatorCrds(chart, 'crds', { operator: defineOperator({ name: 'test', controllers }), enable });
  return chart.toJson();
}

const kindsIn = (crds) => crds.map(({ spec }) => spec.names.kind);

test.each([
  ['reads a kind of another group', { reads: [Database] }, ['App']],
  ['reads some objects of it', { reads: [{ kind: Database, names: ['a'] }] }, ['App']],
  ['observes it', { observes: [Database] }, ['App']],
  ['owns it, and reads its neighbour', { owns: [Database], reads: [Database, Backup] }, ['App', 'Database']],
  ['reads a kind of its own group', { reads: [Plan] }, ['App', 'Plan']],
])('an operator that %s', (_, options, carried) => {
  expect(kindsIn(crdsOf([controller(App, options)]))).toEqual(carried);
});

test("a group is the operator's own even if its controller there is off", () => {
  const controllers = [controller(App, { reads: [Database] }), controller(Backup, { optional: true })];
  expect(kindsIn(crdsOf(controllers, []))).toEqual(['App', 'Database']);
});

test("another team's schema cannot fail our synthesis", () => {
  const Odd = declare('Odd', 'theirs.example.com', v.object({ at: v.date() }));
  expect(kindsIn(crdsOf([controller(App, { reads: [Odd] })]))).toEqual(['App']);
});
