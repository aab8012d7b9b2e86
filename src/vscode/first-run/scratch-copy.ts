import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { Refusal } from '../../operations/refusal';
import { codeOf } from '../../system/errors';
import { plainEnvironment } from '../../system/shell-env';
import { quoteCommand } from '../../system/shell-line';

export const EXAMPLE_TEAM = '.cadre/teams/keyless.yaml';

const PREFIX = 'cadre-example-';
const AUTHOR = ['user.name=Cadre', 'user.email=cadre@cadre.invalid', 'commit.gpgsign=false'];

/** A new git repository, among the temporary files, that holds the example project. Its team is due to run. */
export async function copyExample(installation: string): Promise<string> {
  const scratch = await fs.mkdtemp(path.join(os.tmpdir(), PREFIX));
  const folder = path.join(scratch, 'words');
  try {
    await fs.cp(path.join(installation, 'examples', 'project'), folder, { recursive: true });
    await useEditorAsNode(folder);
    await commitAll(folder);
    await fs.writeFile(requestFor(folder), '');
    return folder;
  } catch (error) {
    await fs.rm(scratch, { recursive: true, force: true });
    throw error;
  }
}

/** The file that exists for as long as the team of the copy in `folder` has not been started. */
export function requestFor(folder: string): string {
  return path.join(path.dirname(folder), 'run-the-example');
}

/** By the path alone, since every window asks as it opens. */
export function isExampleCopy(folder: string): boolean {
  return path.relative(os.tmpdir(), folder).startsWith(PREFIX);
}

/** The team runs `node`, which the user may not have. The editor has one inside. */
async function useEditorAsNode(folder: string): Promise<void> {
  const [shim, script] =
    process.platform === 'win32'
      ? ['tools\\node.cmd', `@setlocal\r\n@set ELECTRON_RUN_AS_NODE=1\r\n@"${process.execPath}" %*\r\n`]
      : ['tools/node', `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${quoteCommand([process.execPath])} "$@"\n`];
  await fs.writeFile(path.join(folder, shim), script, { mode: 0o755 });
  const file = path.join(folder, EXAMPLE_TEAM);
  const team = (await fs.readFile(file, 'utf8')).replace(/(?<=(?:command|verify): )node\b/g, shim);
  await fs.writeFile(file, `# In this copy, ${shim} is the editor's own Node.js.\n${team}`);
}

async function commitAll(folder: string): Promise<void> {
  const { Git } = await import('../../changes/git');
  const git = Git.in(folder, plainEnvironment(process.env));
  await git.run(['init', '-q', '-b', 'main']).catch((error: unknown) => {
    throw codeOf(error) === 'ENOENT'
      ? new Refusal('The example needs git. Install it, and restart the editor.')
      : error;
  });
  // The user's own ignore rules may cover `.cadre`.
  await git.run(['add', '--force', '.']);
  await git.run([...AUTHOR.flatMap((setting) => ['-c', setting]), 'commit', '-q', '-m', 'Add the example project']);
}
