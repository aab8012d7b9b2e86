// The type check and ESLint in one process. Both need the types of the whole source, which are then worked out once.
import { ESLint } from 'eslint';
import ts from 'typescript';
import { TYPED_FILES } from '../eslint.config.mjs';

const host = { getCanonicalFileName: String, getCurrentDirectory: process.cwd, getNewLine: () => '\n' };
const report = (diagnostics) => process.stdout.write(ts.formatDiagnostics(diagnostics, host));

const { fileNames, options, errors } = ts.getParsedCommandLineOfConfigFile('tsconfig.json', undefined, {
  ...ts.sys,
  onUnRecoverableConfigFileDiagnostic: (diagnostic) => report([diagnostic]),
});
const program = ts.createProgram({ rootNames: fileNames, options, configFileParsingDiagnostics: errors });
const typeErrors = ts.getPreEmitDiagnostics(program);
report(typeErrors);

const parserOptions = { projectService: false, programs: [program] };
const eslint = new ESLint({ overrideConfig: { files: TYPED_FILES, languageOptions: { parserOptions } } });
const results = await eslint.lintFiles('.');
process.stdout.write(await (await eslint.loadFormatter()).format(results));

const lintErrors = results.reduce((sum, { errorCount }) => sum + errorCount, 0);
console.log(`${typeErrors.length} type errors, and ${lintErrors} lint errors in ${results.length} files.`);
process.exitCode = typeErrors.length + lintErrors > 0 ? 1 : 0;
