import { resolve } from 'node:path';
import ts from 'typescript';

/** The compiler's errors for each source, as if that were a file in test/fixtures. */
export function compileErrors(texts: string[]) {
  const sources = new Map(texts.map((text, index) => [resolve(`test/fixtures/example-${index}.ts`), text]));
  const options = {
    strict: true,
    skipLibCheck: true,
    module: ts.ModuleKind.NodeNext,
    types: ['node'],
    paths: {
      'cdk8s-tictactoe/operator': [resolve('toolkit/index.ts')],
      'cdk8s-tictactoe/testing': [resolve('toolkit/testing/index.ts')],
    },
  };
  const host = ts.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (file) => sources.get(file) ?? readFile(file);
  const program = ts.createProgram([...sources.keys()], options, host);
  return [...sources.keys()].map((file) =>
    program
      .getSemanticDiagnostics(program.getSourceFile(file))
      .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, ' ')),
  );
}
