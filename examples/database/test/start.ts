// `npm start`: the operator on a throwaway cluster, with a throwaway PostgreSQL.
import { spawn } from 'node:child_process';
import { startPostgres } from './postgres.js';

const postgres = await startPostgres();
const env = {
  ...process.env,
  SAMPLE_PORT: `${postgres.port}`,
  SAMPLE_USERNAME: postgres.admin.username,
  SAMPLE_PASSWORD: postgres.admin.password,
};
const dev = spawn('cdk8s-tictactoe', ['dev'], { env, stdio: 'inherit' });
dev.on('exit', (code) => postgres.stop().then(() => process.exit(code ?? 1)));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => dev.kill());
