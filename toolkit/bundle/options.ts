// How a program becomes one file with no dependencies, which also starts several times faster.
import type { BuildOptions, Plugin } from 'esbuild';

/** The CommonJS packages inside still call require() for Node's own modules. */
const REQUIRE = [
  "import { createRequire as requireFrom } from 'node:module';",
  'const require = requireFrom(import.meta.url);',
];

/** The kernel drops a signal that PID 1 has no listener for, and the operator adds its own only once it runs. */
const EARLY_SIGTERM = [
  "process.on('SIGTERM', () => process.listenerCount('SIGTERM') === 1 && process.exit(0));",
];

/**
 * By default V8 lets the heap grow to several times what is live, to save time that an operator has to spare.
 * These are not node flags, so that they hold however the bundle is started. They are set once it has loaded,
 * because a changed flag makes Node compile its own modules again.
 */
const SMALL_HEAP = ['--semi-space-growth-factor=1', '--heap-growing-percent=20'].map(
  (flag) => `setImmediate(require('node:v8').setFlagsFromString, '${flag}');`,
);

/**
 * An `import` of one of Node's own modules runs before the banner, and evaluates every export: for `node:http`
 * that loads a whole second HTTP client. `require` does neither.
 */
const requireBuiltIns: Plugin = {
  name: 'require-built-ins',
  setup(build) {
    const namespace = 'built-in';
    build.onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace } : undefined,
    );
    build.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};

/** For a command-line program. */
export const PROGRAM: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  // V8 keeps the source in memory. Names stay, so that a stack trace can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  banner: { js: REQUIRE.join('\n') },
  // An ES module has neither, and CommonJS packages use both.
  define: { __filename: 'import.meta.filename', __dirname: 'import.meta.dirname' },
  // node-fetch, inside client-node, only falls back to this package. Loading it prints a deprecation warning.
  alias: { 'whatwg-url': 'node:url' },
  plugins: [requireBuiltIns],
  logLevel: 'warning',
};

/** For an operator. The banner runs before any of the bundled code. */
export function operatorOptions(entry: string, outfile: string): BuildOptions {
  const banner = [...EARLY_SIGTERM, ...REQUIRE, ...SMALL_HEAP].join('\n');
  return { ...PROGRAM, entryPoints: [entry], outfile, banner: { js: banner } };
}
