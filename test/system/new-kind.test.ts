// The three steps of docs/add-your-own-kind.md, in a copy of this repository.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { example } from '../support/docs.js';
import { copyProject } from '../support/project-copy.js';
import { succeed } from '../support/run.js';

test.each([false, true])(
  'a declaration, a controller and one registration give all that is generated (optional: %s)',
  async (optional) => {
    const cwd = await copyProject();
    const read = (file: string) => readFileSync(join(cwd, file), 'utf8');
    const source = example('add-your-own-kind', 'kind')
      .replace('cdk8s-tictactoe/operator', '../../../toolkit/index.js')
      .replace('  settings:', `  optional: ${optional},\n  settings:`);
    mkdirSync(join(cwd, 'operator/controllers/greeting'));
    writeFileSync(join(cwd, 'operator/controllers/greeting/controller.ts'), source);
    const registered = read('operator/operator.ts').replace('controllers: [', 'controllers: [greetings, ');
    writeFileSync(
      join(cwd, 'operator/operator.ts'),
      `import { greetings } from './controllers/greeting/controller.js';\n${registered}`,
    );

    await succeed('npm', ['run', 'generate'], { cwd });
    expect(read('dist/crds/example.com.yaml')).toContain('name: greetings.example.com');
    expect(read('constructs/companions.ts').includes('greeting')).toBe(optional);
    // A companion is on in dev alone.
    expect(read('dist/dev/install.yaml')).toContain('greetings/status');
    for (const file of ['install.yaml', 'operator/clusterrole.tictactoe-prod-operator.yaml'])
      expect(read(`dist/prod/${file}`).includes('greetings/status')).toBe(!optional);
    expect(read('imports/example.com.ts')).toContain('export class Greeting');
    expect(read('docs/api.md')).toContain('## Greeting');
    expect(read('dist/argocd-cm.patch.yaml')).toContain('example.com_Greeting');
  },
);
