// Builds dist/. Name bundles to build only those: `node bundle.mjs guard chat`.
import { createHash } from 'node:crypto';
import { build } from 'esbuild';
import fs from 'node:fs';
import path from 'node:path';
import { buildEntries } from './scripts/bundle/entries.mjs';
import { common, lazyFiles, node } from './scripts/bundle/options.mjs';

/** The sandbox's library needs node-forge only to read TLS traffic, which Cadre never asks of it. */
const dropForge = {
  name: 'forge',
  setup: (bundler) =>
    bundler.onLoad({ filter: /node-forge[\\/]lib[\\/]index\.js$/ }, () => ({
      contents: 'module.exports = { pki: {}, asn1: {} };',
    })),
};

const page = { platform: 'browser', target: 'es2022', loader: { '.ttf': 'file' }, assetNames: '[name]', minify: true };

const bundle = (options) => () => build({ ...common, bundle: true, ...options });

async function buildSandboxHost() {
  const define = { 'import.meta.url': JSON.stringify('file:///') };
  await bundle({
    ...node,
    plugins: [dropForge],
    define,
    entryPoints: ['src/sandbox/host/main.ts'],
    outfile: 'dist/sandbox-host.js',
  })();
  // Java takes no proxy from its environment without this.
  const agent = 'node_modules/@anthropic-ai/sandbox-runtime/vendor/java-proxy-agent/srt-proxy-agent.jar';
  fs.copyFileSync(agent, 'dist/sandbox-proxy.jar');
}

/** Temporal runs workflows in a context of its own, for which only its own bundler builds. That takes seconds, so it is done once. */
async function buildWorkflow() {
  const [source, file] = ['src/remote/workflow.ts', 'dist/runner/workflow.js'];
  const inputs = [source, 'node_modules/@temporalio/workflow/package.json'].map((input) => fs.readFileSync(input));
  const stamp = createHash('sha256').update(Buffer.concat(inputs)).digest('hex');
  if (fs.existsSync(`${file}.stamp`) && fs.readFileSync(`${file}.stamp`, 'utf8') === stamp) return;
  const { bundleWorkflowCode } = await import('@temporalio/worker/lib/workflow/bundler');
  const logger = { trace() {}, debug() {}, info() {}, log() {}, warn: console.warn, error: console.error };
  const { code } = await bundleWorkflowCode({ workflowsPath: path.resolve(source), logger });
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, code);
  fs.writeFileSync(`${file}.stamp`, stamp);
}

const bundles = {
  workflow: buildWorkflow,
  main: buildEntries,
  // Every agent runs cli.js as its MCP server, so it is one small file, and shares nothing.
  cli: bundle({ ...node, entryPoints: ['src/cli/entry.ts'], outfile: 'dist/cli.js', external: ['./program.js'] }),
  guard: bundle({ ...node, entryPoints: ['src/system/guard/main.ts'], outfile: 'dist/guard.js' }),
  'sandbox-host': buildSandboxHost,
  'sandbox-inner': bundle({ ...node, entryPoints: ['src/sandbox/inner/main.ts'], outfile: 'dist/sandbox-inner.js' }),
  ...Object.fromEntries(
    lazyFiles.map((file) => {
      const name = path.basename(file, '.ts');
      return [
        name,
        bundle({
          ...node,
          minify: true,
          keepNames: true,
          entryPoints: [path.join('src', file)],
          outfile: `dist/${name}.js`,
        }),
      ];
    }),
  ),
  ...Object.fromEntries(
    ['chat', 'dashboard', 'run'].map((name) => [
      name,
      bundle({ ...page, entryPoints: [`webview-ui/${name}/main.tsx`], outfile: `dist/pages/${name}.js` }),
    ]),
  ),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(bundles);
await Promise.all(names.map((name) => bundles[name]()));
if (names.includes('cli')) fs.chmodSync('dist/cli.js', 0o755);
