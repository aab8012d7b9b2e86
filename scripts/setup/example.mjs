import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { ROOT, run } from './programs.mjs';

export const STARTER = path.join(ROOT, 'scripts', 'example-starter');

/** A scratch git repository that holds the example project. */
export function copyExample(installation = ROOT, parent = os.tmpdir()) {
  const folder = path.join(fs.mkdtempSync(path.join(parent, 'cadre-example-')), 'words');
  fs.cpSync(path.join(installation, 'examples', 'project'), folder, { recursive: true });
  const author = ['-c', 'user.name=Cadre', '-c', 'user.email=cadre@example.invalid', '-c', 'commit.gpgsign=false'];
  run('git', ['init', '-q', '-b', 'main'], { cwd: folder });
  run('git', ['add', '.'], { cwd: folder });
  run('git', [...author, 'commit', '-q', '--no-verify', '-m', 'Add the example project'], { cwd: folder });
  fs.writeFileSync(path.join(folder, '.git', 'run-the-example'), '');
  return folder;
}

export function runExampleHere(folder) {
  const cli = path.join(ROOT, 'dist', 'cli.js');
  console.log(`Running the keyless team on a copy of examples/project, in ${folder}`);
  console.log('One change will fail the tests on purpose, and go back to its author.\n');
  run(process.execPath, [cli, 'run', '.cadre/teams/keyless.yaml'], { cwd: folder });
  console.log(`\nTo use the "cadre" commands above:\n  cd "${folder}"\n  alias cadre='node "${cli}"'`);
}

/** code-server loads only extensions that are installed. */
export async function packageStarter(folder) {
  const packagePath = path.join(path.dirname(folder), 'starter.vsix');
  const { createVSIX } = await import('@vscode/vsce');
  await createVSIX({ cwd: STARTER, packagePath, dependencies: false, allowMissingRepository: true, skipLicense: true });
  return packagePath;
}
