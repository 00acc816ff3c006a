// Fills in a container's variables, as the kubelet would.
import { dataOf, decoded } from '../children/generated.js';
import { SetupError } from '../client/errors.js';
import { isSettingVariable } from '../define/settings.js';
import type { Variable, Variables } from '../process/settings.js';
import type { ControlPlane } from './control-plane.js';

/** Throws if a setting's Secret is missing. Any other variable that cannot be filled is left out. */
export async function environmentOf(
  plane: ControlPlane,
  namespace: string,
  env: readonly Variable[],
  standIns: Variables,
): Promise<Record<string, string>> {
  const filled: Record<string, string> = {};
  for (const { name: variable, value, valueFrom } of env) {
    if (value !== undefined) filled[variable] = value;
    if (!valueFrom?.secretKeyRef) continue;
    const { name = '', key, optional } = valueFrom.secretKeyRef;
    const isSetting = isSettingVariable(variable);
    const text = (isSetting ? standIns[variable] : undefined) ?? (await read(plane, namespace, name, key));
    if (text !== undefined) filled[variable] = text;
    else if (isSetting && !optional)
      throw new SetupError(
        `The install takes ${variable} from the key ${key} of the Secret ${namespace}/${name}, which this cluster lacks. For "npm start", export ${variable} and start again, or add that Secret to the samples. In a test, give the value in "settings".`,
      );
  }
  return filled;
}

async function read(
  plane: ControlPlane,
  namespace: string,
  name: string,
  key: string,
): Promise<string | undefined> {
  const json = await plane.kubectl([
    'get',
    `secret/${name}`,
    `--namespace=${namespace}`,
    '--ignore-not-found',
    '--output=json',
  ]);
  const base64 = json.trim() ? dataOf(JSON.parse(json))[key] : undefined;
  return base64 && decoded(base64);
}
