import fs from 'node:fs';
import path from 'node:path';
import { ROOT, run } from '../setup/programs.mjs';
import { emptiedEnvironment } from './isolation.mjs';

/** The tests start this agent hundreds of times. From a snapshot of its heap it starts in half the time of a bundle. */
export async function snapshotScriptedAgent() {
  const { build } = await import('esbuild');
  const folder = path.join(ROOT, 'node_modules', '.cache', 'cadre');
  const [bundle, draft, snapshot] = ['cjs', 'new', 'blob'].map((type) => path.join(folder, `scripted-agent.${type}`));
  const entryPoints = [path.join(ROOT, 'test', 'support', 'scripted-agent.mjs')];
  await build({ entryPoints, outfile: bundle, bundle: true, platform: 'node' });
  // Only a Node.js with the same V8 options can load it, so NODE_OPTIONS is left out.
  const env = emptiedEnvironment(folder, {});
  run(process.execPath, ['--no-warnings', '--snapshot-blob', draft, '--build-snapshot', bundle], { env });
  fs.renameSync(draft, snapshot);
  return { CADRE_TEST_AGENT_SNAPSHOT: snapshot };
}
