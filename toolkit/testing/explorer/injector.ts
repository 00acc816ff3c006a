// Makes one planned fault happen.
import type { Exchange, Fault } from '../proxy.js';
import { DELETE_OWNER, type PlannedFault } from './faults.js';
import { describeWrite, isStoredWrite } from './history.js';
import type { Lane } from './lane.js';
import type { Run } from './run.js';

type WriteFault = Extract<PlannedFault, { write: number }>;

/** What a fault on a write needs done. */
interface Hands {
  hasStruck(): boolean;
  strike(what: string): void;
  /** Kills the operator, and has it started again. */
  kill(): Promise<void>;
  interrupt?(): Promise<void>;
}

export class Injector {
  /** The write or the call that the fault met, once it has. */
  struck: string | undefined;

  constructor(
    private readonly lane: Lane,
    private readonly run: Run,
    private readonly fault: PlannedFault,
  ) {}

  /** False if the run did not have the write or the call that the fault was for. */
  get wasMet(): boolean {
    return this.struck !== undefined || !('write' in this.fault || 'call' in this.fault);
  }

  /** Whether the operator hears of something later than it should. */
  get delaysNews(): boolean {
    return 'plural' in this.fault || 'place' in this.fault;
  }

  arm(): void {
    const { fault } = this;
    const { rig, agent } = this.lane;
    if ('plural' in fault) rig.proxy.freezeWatches(fault.plural);
    if ('write' in fault) {
      rig.proxy.fault = onWrite(fault, {
        hasStruck: () => !!this.struck,
        strike: (what) => this.strike(what),
        kill: () => this.kill(),
        interrupt: () => this.run.interrupt(),
      });
    }
    if ('place' in fault) {
      this.run.beforeAction = ({ step, place }) =>
        Promise.resolve(step === fault.step && place === fault.place ? 'put off' : undefined);
    }
    if ('call' in fault) {
      const due = agent.calls + fault.call;
      agent.fault = (call) => {
        if (agent.calls !== due) return undefined;
        this.strike(call);
        return fault.type === 'fail' ? 'fail' : 'lose';
      };
    }
  }

  /** Lets the operator have what was held back. */
  async release({ isEarly = false } = {}): Promise<void> {
    const { proxy } = this.lane.rig;
    if (this.fault.type === 'miss' && !isEarly) proxy.expireWatches();
    else proxy.thawWatches();
    await this.run.catchUp();
  }

  private strike(what: string): void {
    this.struck = what;
    this.lane.rig.noteWrite();
  }

  private async kill(): Promise<void> {
    const { rig } = this.lane;
    await rig.operator.stop('SIGKILL');
    // A start that fails is thrown at whoever next asks whether the operator is idle.
    rig.operator.restart().then(
      () => rig.noteWrite(),
      () => undefined,
    );
  }
}

export function onWrite(
  { type, write }: WriteFault,
  hands: Hands,
): (exchange: Exchange) => Fault | undefined {
  // The plan numbers the writes that are stored, so one that the server refuses anyway does not count.
  const attempts: Exchange[] = [];
  let stored = 0;
  return (exchange) => {
    if (!exchange.isWrite || hands.hasStruck()) return undefined;
    if (type === 'kill after' || type === 'lose the reply to') {
      const effect = {
        loseReply: false,
        afterwards: async (): Promise<void> => {
          if (!isStoredWrite(exchange) || ++stored !== write) return;
          hands.strike(describeWrite(exchange));
          if (type === 'kill after') await hands.kill();
          else effect.loseReply = true;
        },
      };
      return effect;
    }
    attempts.push(exchange);
    if (attempts.filter(({ status = 200 }) => status < 300).length < write) return undefined;
    hands.strike(describeWrite(exchange));
    if (type === 'kill before') return { beforehand: () => hands.kill(), hang: true };
    if (type === DELETE_OWNER) return { beforehand: () => hands.interrupt?.() };
    return { fail: type === 'conflict on' ? 409 : 500 };
  };
}
