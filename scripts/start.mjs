// Builds Cadre and opens it in VS Code. With no folder, it runs the keyless example team on a scratch copy.
import { once } from 'node:events';
import path from 'node:path';
import { codeServer } from './setup/conda.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { downloadDesktop, hasDisplay } from './setup/editors.mjs';
import { copyExample, packageStarter, runExampleHere, STARTER } from './setup/example.mjs';
import { build, packageExtension } from './setup/extension.mjs';
import { CACHE, firstInstalled, main, readArguments, ROOT, run, SetupError } from './setup/programs.mjs';

const USAGE = 'npm start -- [--web [--port N]] [FOLDER]';
/** Only for the example, which is Cadre's own. */
const TRUST = '--disable-workspace-trust';
const DESKTOP_COMMANDS = [
  'code',
  'code-insiders',
  'codium',
  '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code',
];

await main(async () => {
  const options = { web: { type: 'boolean' }, port: { type: 'string', default: '8484' } };
  const { values, positionals } = readArguments({ options, allowPositionals: true }, USAGE);
  // npm runs scripts at the root, and keeps where the user was in INIT_CWD.
  const given = positionals.map((folder) => path.resolve(process.env.INIT_CWD ?? '.', folder));
  await installDependencies();
  build();
  const example = given.length === 0 ? copyExample() : undefined;
  if (values.web) await openInBrowser(example ? [example] : given, values.port, example);
  else await openOnDesktop(example ? [example] : given, example);
});

async function openOnDesktop(folders, example) {
  let command;
  try {
    command = (hasDisplay() && (await firstInstalled(DESKTOP_COMMANDS))) || (await downloadedCommand());
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    if (example) runExampleHere(example);
    explainCli(error.message);
    return;
  }
  const extensions = [ROOT, ...(example ? [STARTER] : [])].map(
    (folder) => `--extensionDevelopmentPath=${path.resolve(folder)}`,
  );
  await runEditor(command, ['--new-window', ...extensions, ...(example ? [TRUST] : []), ...folders]);
}

async function downloadedCommand() {
  const { resolveCliPathFromVSCodeExecutablePath } = await import('@vscode/test-electron');
  return resolveCliPathFromVSCodeExecutablePath(await downloadDesktop());
}

async function openInBrowser(folders, port, example) {
  const prefix = await codeServer();
  const profile = path.join(CACHE, 'web');
  // code-server writes a random password into this file on first use.
  const config = path.join(profile, 'config.yaml');
  const node = path.join(prefix, 'bin', 'node');
  const server = [
    path.join(prefix, 'share/code-server/out/node/entry.js'),
    `--config=${config}`,
    `--user-data-dir=${path.join(profile, 'data')}`,
    `--extensions-dir=${path.join(profile, 'extensions')}`,
  ];
  // These would make it hand the folder to a running editor, or listen elsewhere.
  const env = { ...process.env, VSCODE_IPC_HOOK_CLI: undefined, CODE_SERVER_HOST: undefined, PORT: undefined };
  const packages = [...(await packageExtension()), ...(example ? [await packageStarter(example)] : [])];
  for (const vsix of packages) run(node, [...server, '--install-extension', vsix, '--force'], { env });
  console.log(`\nOpen http://127.0.0.1:${port}/ and give the password from ${config}. Ctrl-C stops it.\n`);
  const serving = [
    '--auth=password',
    '--host=127.0.0.1',
    `--port=${port}`,
    '--disable-telemetry',
    '--disable-update-check',
    '--ignore-last-opened',
    ...(example ? [TRUST] : []),
  ];
  await runEditor(node, [...server, ...serving, ...folders], env);
}

async function runEditor(command, args, env = process.env) {
  const { default: spawn } = await import('cross-spawn');
  const editor = spawn(command, args, { stdio: 'inherit', env });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => editor.kill(signal));
  const [code] = await once(editor, 'exit');
  process.exitCode = code ?? 0;
}

function explainCli(cause) {
  const cli = `node ${path.relative(process.env.INIT_CWD ?? '.', path.join(ROOT, 'dist', 'cli.js'))}`;
  console.log(`\nDesktop VS Code is not available. ${cause}

In a browser:     npm start -- --web
In a terminal:    ${cli} --help
                  ${cli} ask "Add a test for the parser" --cwd YOUR_FOLDER
In your VS Code:  npm run package, then "Extensions: Install from VSIX…"`);
}
