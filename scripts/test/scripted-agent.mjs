import path from 'node:path';
import { ROOT } from '../setup/programs.mjs';

/** The tests start this agent hundreds of times, and from a bundle each start takes half the time. */
export async function bundleScriptedAgent() {
  const { build } = await import('esbuild');
  const outdir = path.join(ROOT, 'node_modules', '.cache', 'cadre');
  await build({
    entryPoints: [path.join(ROOT, 'test', 'support', 'scripted-agent.mjs')],
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    platform: 'node',
    format: 'esm',
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
  });
  return { CADRE_TEST_SCRIPTED_AGENT: path.join(outdir, 'scripted-agent.mjs') };
}
