// Refuses a scenario that could not work, for tests that no compiler has checked.
import * as v from 'valibot';
import { FINAL_DELETE, RECREATE } from './run.js';
import type { Scenario } from './scenario.js';

const MAX_CONCURRENCY = 16;

const Texts = v.array(v.string());
const Concurrency = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(MAX_CONCURRENCY));
const SWITCH = [v.boolean(), 'true or false'] as const;
const FUNCTION = [v.function(), 'a function'] as const;

const OPTIONS: Record<keyof Scenario, readonly [schema: v.GenericSchema, wanted: string]> = {
  steps: [v.record(v.string(), v.function()), 'a function for each name'],
  outside: FUNCTION,
  strict: SWITCH,
  expectedErrors: [v.record(v.string(), Texts), 'a list of reasons for each step'],
  keepsHistory: SWITCH,
  retained: [Texts, 'a list of paths'],
  ordered: SWITCH,
  ignore: [Texts, 'a list of paths'],
  invariant: FUNCTION,
  boundaries: SWITCH,
  secondOwner: SWITCH,
  concurrency: [Concurrency, `a whole number from 1 to ${MAX_CONCURRENCY}`],
  timeLimit: [v.object({ toMilliseconds: v.function() }), 'a Duration, such as Duration.seconds(30)'],
  seed: [v.union([v.number(), v.nan(), v.string()]), 'a number'],
  replay: [v.string(), "a fault's name"],
  progress: FUNCTION,
};

export function checkScenario(scenario: Scenario): void {
  for (const [option, [schema, wanted]] of Object.entries(OPTIONS)) {
    const value = scenario[option as keyof Scenario];
    if (!v.is(v.nullish(schema), value))
      throw new Error(`The scenario's ${option} is not valid. Give ${wanted}.`);
  }
  const names = Object.keys(scenario.steps);
  if (names.length === 0) throw new Error('The scenario has no steps. Add one that creates an object.');
  const reserved = names.find((step) => step === FINAL_DELETE || step === RECREATE);
  if (reserved) throw new Error(`The explorer has a step "${reserved}" of its own. Give yours another name.`);
}

export const unknownOptions = (scenario: Scenario): string[] =>
  Object.keys(scenario).filter((key) => !(key in OPTIONS));
