import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import tseslint from 'typescript-eslint';

/** Forbids the files to import from these folders of the project, or these packages. */
function layer(files, { folders = [], packages = [], why }) {
  const patterns = [
    ...(folders.length > 0 ? [`^(\\.\\.?/)+(.*/)?(${folders.join('|')})/`] : []),
    ...packages.map((name) => `^${name}`),
  ];
  return {
    files,
    rules: {
      'no-restricted-imports': ['error', { patterns: patterns.map((regex) => ({ regex, message: why })) }],
    },
  };
}

const ABOVE_CONSTRUCTS = ['stacks', 'cli', 'scripts', 'test'];
const ABOVE_OPERATOR = ['constructs', ...ABOVE_CONSTRUCTS];
const CLUSTER_CODE = ['client', 'cache', 'children', 'controller', 'controllers', 'process', 'testing'];
const TOOLKIT_INTERNALS = '(\\.\\./)+toolkit/(?!index\\.js$)';

const OUTSIDE_TOOLKIT = ['apis', 'game', 'imports', 'operator', ...ABOVE_OPERATOR];

/** The folders of the toolkit that make a running operator. Each imports only from those before it. */
const RUNTIME = ['telemetry', 'kinds', 'define', 'client', 'cache', 'children', 'controller', 'process'];

/** Synthesis loads these, so they hold no code that talks to a cluster. */
const DECLARATIONS = RUNTIME.slice(0, RUNTIME.indexOf('client'));

/** What each folder of the toolkit may import from the others. */
const TOOLKIT = {
  ...Object.fromEntries(RUNTIME.map((folder, index) => [folder, RUNTIME.slice(0, index)])),
  install: DECLARATIONS,
  helm: [...DECLARATIONS, 'install'],
  delivery: [...DECLARATIONS, 'install', 'helm'],
  pulumi: [...DECLARATIONS, 'install'],
  stack: [...DECLARATIONS, 'client', 'install', 'pulumi'],
  bundle: [...DECLARATIONS, 'client'],
  versions: RUNTIME,
  webhooks: [...RUNTIME, 'versions'],
  simulation: RUNTIME,
  plan: [...RUNTIME, 'install', 'versions', 'simulation'],
  testing: [...RUNTIME, 'install', 'bundle', 'versions', 'simulation'],
};

function toolkitLayer([folder, allowed]) {
  const others = Object.keys(TOOLKIT).filter((each) => each !== folder && !allowed.includes(each));
  return layer([`toolkit/${folder}/**`], {
    folders: [...OUTSIDE_TOOLKIT, ...others],
    packages: [
      '(\\.\\./)+(toolkit/)?index\\.js$',
      ...(['pulumi', 'stack'].includes(folder) ? [] : ['@pulumi/']),
    ],
    why: `Of this project, toolkit/${folder} imports only from: ${[folder, ...allowed].join(', ')}.`,
  });
}

/** The rules on directions and cycles see only import statements, so nothing else may name a file of ours. */
function onlyStatements(files, except = '') {
  const selector = `:matches(ImportExpression, TSImportType)[source.value=/^\\./]${except}`;
  const message = 'Use an import statement, whose direction the linter can check.';
  return { files, rules: { 'no-restricted-syntax': ['error', { selector, message }] } };
}

export default defineConfig(
  {
    ignores: [
      '**/build/',
      '**/dist/',
      'imports/',
      'constructs/companions.ts',
      'toolkit/kinds/embedded/generated.ts',
    ],
  },
  js.configs.recommended,
  {
    files: ['**/*.ts'],
    extends: [tseslint.configs.recommended],
  },
  {
    files: ['{apis,cli,constructs,game,operator,scripts,stacks,toolkit}/**/*.ts'],
    // A project of its own, whose types are checked once `init` has written it.
    ignores: ['cli/project/template/**'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/consistent-type-imports': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': 'error',
      eqeqeq: 'error',
    },
  },

  // The import directions. For each file, the last entry that matches is the one that applies.
  layer(['stacks/**'], {
    folders: [...CLUSTER_CODE, 'cli', 'scripts', 'test'],
    packages: ['@kubernetes/'],
    why: 'Stacks use the constructs, and no code that talks to a cluster.',
  }),
  layer(['cli/**'], {
    folders: ['constructs', 'stacks', 'scripts', 'test'],
    packages: ['@pulumi/'],
    why: 'The command-line tools work from objects, as any client does.',
  }),
  layer(['constructs/**'], {
    folders: [...ABOVE_CONSTRUCTS, ...CLUSTER_CODE],
    packages: ['@pulumi/', '@kubernetes/'],
    why: 'Constructs use no code that talks to a cluster.',
  }),
  layer(['constructs/*.ts'], {
    folders: ['app', ...ABOVE_CONSTRUCTS, ...CLUSTER_CODE],
    packages: ['@pulumi/', '@kubernetes/'],
    why: "The library knows nothing of this repository's app, and has no code that talks to a cluster.",
  }),
  layer(['operator/**'], {
    folders: ABOVE_OPERATOR,
    packages: ['@pulumi/', TOOLKIT_INTERNALS],
    why: 'The operator uses the toolkit as a stranger could, and does not know how it is deployed.',
  }),
  layer(['apis/**'], {
    folders: ['operator', ...ABOVE_OPERATOR],
    packages: ['@pulumi/', TOOLKIT_INTERNALS],
    why: 'The kinds use the toolkit as a stranger could, and know nothing of what serves them.',
  }),
  layer(['examples/**'], {
    folders: ['apis', 'game', 'toolkit', 'operator', 'constructs', 'stacks', 'cli', 'scripts'],
    why: "An example stands alone, and imports only the package's exports.",
  }),
  layer(['toolkit/**'], {
    folders: OUTSIDE_TOOLKIT,
    why: 'The toolkit serves any operator, so it knows nothing of this one.',
  }),
  Object.entries(TOOLKIT).map(toolkitLayer),
  {
    files: ['{stacks,toolkit}/**/*.ts'],
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts'],
      'import-x/resolver-next': [createNodeResolver({ extensionAlias: { '.js': ['.ts', '.js'] } })],
    },
    rules: {
      'import-x/no-cycle': [
        'error',
        { includeTypes: true, ignoreExternal: true, allowUnsafeDynamicCyclicDependency: true },
      ],
    },
  },
  onlyStatements(['{stacks,toolkit}/**/*.ts']),
  // A declaration can run itself, and loads the runtime only then.
  onlyStatements(['toolkit/define/operator.ts'], ":not(ImportExpression[source.value='../process/run.js'])"),
  // Only a stack reads from its cluster, so importing the Pulumi components loads no client.
  onlyStatements(['toolkit/stack/cluster.ts'], ":not(ImportExpression[source.value='./cluster-reader.js'])"),
  // Each of these loads a part of the runtime that other operators' bundles then lack.
  onlyStatements(
    ['toolkit/define/{admission,older-version}.ts', 'toolkit/webhooks/certificates.ts'],
    ':not(ImportExpression[source.value=/(extension|migration|self-signed).js$/])',
  ),
  layer(['game/**'], {
    packages: ['(?!\\./|node:crypto$)'],
    why: 'The game is pure functions, with no client and no I/O.',
  }),
  {
    files: ['game/**'],
    rules: {
      'no-restricted-globals': ['error', 'Date', 'performance', 'process'],
      'no-restricted-properties': ['error', { object: 'Math', property: 'random' }],
    },
  },
);
