// The one description of each environment. Both dist/ and the Pulumi stacks are made from it.
import { App, Chart } from 'cdk8s';
import { COMPANIONS } from '../companions.js';
import { Operator, type OperatorProps, gamesNamespace } from '../operator.js';
import { addSampleCompanions, addSampleGames } from './samples.js';

export interface Environment {
  readonly operator: OperatorProps & { readonly namespace: string };
  /** Whether to deploy the sample games, and a sample of each enabled companion. */
  readonly samples: boolean;
  /** Your own games. They are deployed with or without the samples. */
  readonly games?: (chart: Chart) => void;
  /**
   * Whether Pulumi, Flux and Argo CD install the CRDs for it. In a shared cluster, only one environment should.
   *
   * @default true
   */
  readonly ownCrds?: boolean;
}

type EnvironmentName = 'dev' | 'staging' | 'prod';

export const ENVIRONMENTS: Readonly<Record<EnvironmentName, Environment>> = {
  dev: {
    operator: { namespace: 'tictactoe-dev', replicas: 1, companions: COMPANIONS, metricsService: true },
    samples: true,
  },
  staging: {
    operator: {
      namespace: 'tictactoe-staging',
      replicas: 2,
      watchNamespaces: ['tictactoe-staging'],
      metricsService: true,
    },
    samples: true,
  },
  prod: {
    operator: {
      namespace: 'tictactoe-prod',
      replicas: 2,
      podDisruptionBudget: true,
      networkPolicy: true,
      metricsService: true,
    },
    samples: true,
  },
};

export function operatorChart({ operator }: Environment): Chart {
  const chart = new Chart(new App(), 'operator');
  new Operator(chart, 'operator', operator);
  return chart;
}

export function gamesChart(environment: Environment): Chart {
  const chart = new Chart(new App(), 'games', { namespace: gamesNamespace(environment.operator) });
  addGames(chart, environment);
  return chart;
}

export function addGames(chart: Chart, { operator, samples, games }: Environment): void {
  games?.(chart);
  if (!samples) return;
  addSampleGames(chart);
  addSampleCompanions(chart, operator.companions ?? []);
}
