// The PrometheusRule, in Prometheus's own rule tests.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Chart, Testing } from 'cdk8s';
import { expect, test } from 'vitest';
import which from 'which';
import { stringify } from 'yaml';
import { Operator } from '../../constructs/index.js';
import { debianFiles } from '../node/programs.js';
import { useCluster } from '../support/game-cluster.js';
import { scratchFolder, succeed } from '../support/run.js';

const cluster = useCluster();

const chart = new Chart(Testing.app(), 'chart', { namespace: 'games' });
new Operator(chart, 'operator', { prometheusRule: true });
const objectOf = (wanted: string) => chart.toJson().find(({ kind }) => kind === wanted);
const { spec } = objectOf('PrometheusRule');
const [{ rules }] = spec.groups;

/** One sample a minute, in promtool's notation: `1x30` is 1 for half an hour. */
function series(metric: string, values: string, { instance = 'a', namespace = 'games' } = {}) {
  const job = objectOf('Service').metadata.name;
  const detail = metric.includes('watches') ? 'resource="moves"' : 'controller="tictactoe"';
  return {
    series: `${metric}{job="${job}",namespace="${namespace}",instance="${instance}",${detail}}`,
    values,
  };
}

const LEADING = 'leader_election_master_status';
const LEADER = series(LEADING, '1x30');
const STANDBY = series(LEADING, '0x30', { instance: 'b' });

/** At this minute, exactly these alerts fire. */
const firing = (minute: number, alerts: string[]) => ({
  expr: 'count by (alertname, namespace) (ALERTS{alertstate="firing"})',
  eval_time: `${minute}m`,
  exp_samples: alerts.map((name) => ({ labels: `{alertname="${name}",namespace="games"}`, value: 1 })),
});

async function promtool(input_series: object[], promql_expr_test: object[]) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'rules.yaml'), stringify(spec));
  const tests = [{ interval: '1m', input_series, promql_expr_test }];
  writeFileSync(join(cwd, 'test.yaml'), stringify({ rule_files: ['rules.yaml'], tests }));
  // conda-forge's Prometheus comes without it.
  const program =
    which.sync('promtool', { nothrow: true }) ?? join(debianFiles(['prometheus']), 'usr/bin/promtool');
  return succeed(program, ['test', 'rules', 'test.yaml'], { cwd });
}

test.each([
  ['OperatorHasNoLeader', 5, [STANDBY, series(LEADING, '1x30', { namespace: 'other' })]],
  ['OperatorHasNoLeader', 5, []],
  ['OperatorObjectsFailing', 10, [LEADER, series('operator_failing_objects', '2x30')]],
  [
    'OperatorWatchFailing',
    10,
    [LEADER, STANDBY, series('operator_failing_watches', '1x30', { instance: 'b' })],
  ],
  ['OperatorWritesBraked', 5, [LEADER, series('operator_braked_objects', '1x30')]],
  ['OperatorQueueNotDraining', 15, [LEADER, series('workqueue_depth', '40+1x30')]],
])('%s fires after %i minutes, and alone', async (alert, minutes, input) => {
  expect(await promtool(input, [firing(minutes - 1, []), firing(minutes, [alert])])).toContain('SUCCESS');
});

test("a handover, a short failure, a busy queue and a standby's queue fire nothing", async () => {
  const input = [
    series(LEADING, '1x20 0x10'),
    series(LEADING, '0x22 1x8', { instance: 'b' }),
    series('operator_failing_objects', '3x8 0x22'),
    series('workqueue_depth', '9x9 0 9x9 0x10'),
    series('workqueue_depth', '500x22 0x8', { instance: 'b' }),
  ];
  const quiet = Array.from({ length: 30 }, (_, minute) => firing(minute, []));
  expect(await promtool(input, quiet)).toContain('SUCCESS');
});

test('the operator has every metric that an alert reads', async () => {
  const scraped = await (await cluster.operator()).scrape();
  const read = new Set(rules.flatMap(({ expr }) => expr.match(/\w+(?=\{)/g)));
  expect(read.size).toBe(5);
  for (const metric of read) expect(scraped).toContain(`# TYPE ${metric} gauge`);
});
