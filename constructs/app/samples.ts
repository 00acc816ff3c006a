// What an environment with `samples` deploys once its operator runs.
import type { Construct } from 'constructs';
import { MyProxy } from '../../imports/gateway.example.com.js';
import { Grafana } from '../../imports/opcito.org.js';
import type { Companion } from '../companions.js';
import { Game } from '../game.js';

export function addSampleGames(scope: Construct): void {
  // Played to the end. `npm start` shows it move by move.
  new Game(scope, 'sample', {
    bot: { strategy: 'medium', seed: 2 },
    moves: [
      [0, 0],
      [2, 2],
      [2, 0],
      [2, 1],
    ],
  });

  // Left open: append a move to see a change go through your pipeline.
  new Game(scope, 'friday', {
    bot: { strategy: 'perfect', seed: 7 },
    moves: [
      [1, 1],
      [0, 2],
    ],
  });

  new Game(scope, 'duel', {
    opponent: 'human',
    moves: [
      [1, 1],
      [0, 0],
    ],
  });
}

export function addSampleCompanions(scope: Construct, companions: readonly Companion[]): void {
  if (companions.includes('grafana')) {
    new Grafana(scope, 'grafana', { metadata: { name: 'dashboards' }, spec: { nodeport: 30300 } });
  }
  if (companions.includes('myproxy')) {
    new MyProxy(scope, 'myproxy', { metadata: { name: 'proxy' }, spec: { replicas: 2 } });
  }
}
