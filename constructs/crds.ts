import type { Construct } from 'constructs';
import type { Companion } from './companions.js';
import { operator } from '../operator/operator.js';
import { OperatorCrds, type OperatorCrdsProps } from '../toolkit/install/operator-crds.js';

/** What `Crds` takes. */
export interface CrdsProps extends Omit<OperatorCrdsProps, 'operator' | 'enable'> {
  /**
   * The companion kinds to define beside TicTacToe and Move. A definition alone grants and runs nothing.
   *
   * @default - all of them
   */
  readonly companions?: readonly Companion[];
}

/** The game's CustomResourceDefinitions. A cluster needs them once, however many operators it runs. */
export class Crds extends OperatorCrds {
  constructor(scope: Construct, id: string, props: CrdsProps = {}) {
    super(scope, id, { ...props, operator, enable: props.companions });
  }
}
