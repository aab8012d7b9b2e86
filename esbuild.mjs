// Builds dist/. Name bundles to build only those: `node esbuild.mjs guard chat`.
import { createHash } from 'node:crypto';
import { build } from 'esbuild';
import fs from 'node:fs';
import path from 'node:path';

const sources = fs
  .readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .sort();
/** Names this source, so that a snapshot of the state is read only by the build that wrote it. */
const buildId = sources
  .reduce((hash, file) => hash.update(fs.readFileSync(path.join('src', file))), createHash('sha256'))
  .digest('hex');

/**
 * A `NAME.lazy.ts` in src/ is built once, as `dist/NAME.lazy.js`, and is parsed only when it is imported. It shares no
 * module with the other bundles, so it should hold heavy libraries and nothing that is compared by identity.
 */
const lazyFiles = sources.filter((file) => file.endsWith('.lazy.ts'));
const keepLazy = {
  name: 'lazy',
  setup: (bundler) =>
    bundler.onResolve({ filter: /\.lazy$/ }, (file) => ({ path: `./${path.basename(file.path)}.js`, external: true })),
};

/** `z.locales` would bring sixty languages into every bundle. Zod imports English by itself. */
const dropLocales = {
  name: 'locales',
  setup: (bundler) => bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({ contents: '' })),
};

/** The sandbox's library needs node-forge only to read TLS traffic, which Cadre never asks of it. */
const dropForge = {
  name: 'forge',
  setup: (bundler) =>
    bundler.onLoad({ filter: /node-forge[\\/]lib[\\/]index\.js$/ }, () => ({
      contents: 'module.exports = { pki: {}, asn1: {} };',
    })),
};

/**
 * Cadre's code and the libraries in it call this for `fetch`, so that `routeFetch` can send their requests through a proxy
 * and leave those of other code in the process alone.
 */
const OWN_FETCH = 'globalThis.cadreFetch??=(...request)=>globalThis.fetch(...request);';

const node = {
  platform: 'node',
  target: 'node20.19',
  // jsonc-parser's UMD build hides its requires from the bundler.
  mainFields: ['module', 'main'],
  external: ['vscode', '@lydell/node-pty', '@temporalio/worker'],
  supported: { 'dynamic-import': false },
  plugins: [keepLazy, dropLocales],
  banner: { js: `"use strict";${OWN_FETCH}` },
  define: {
    'process.env.CADRE_BUILD': JSON.stringify(buildId),
    fetch: 'globalThis.cadreFetch',
    'globalThis.fetch': 'globalThis.cadreFetch',
  },
};
const page = { platform: 'browser', target: 'es2022', loader: { '.ttf': 'file' }, assetNames: '[name]', minify: true };

/** These share their code, as `dist/part-HASH.js`, so an `import()` in any of them is parsed only when it is reached. */
const ENTRIES = {
  extension: 'src/extension.ts',
  api: 'src/api.ts',
  program: 'src/cli/program.ts',
  index: 'src/index.ts',
  process: 'src/library/process.ts',
  acp: 'src/library/acp.ts',
};

/**
 * Opening a folder needs none of these. Each is imported as usual, but is loaded only when one of its exports is first
 * read, as with `import defer`. That suits code whose callers cannot wait for an `import()`.
 */
const DEFERRED = {
  catalogue: 'src/controller/catalogue.ts',
  calls: 'src/controller/socket/calls.ts',
  'command-concerns': 'src/permissions/command-concerns.ts',
  'slack-card': 'src/ea/slack/card.ts',
  croner: 'croner',
};
const isSource = (file) => file.startsWith('src/');
const keepDeferred = {
  name: 'deferred',
  setup(bundler) {
    const names = new Map(
      Object.entries(DEFERRED).map(([name, file]) => [isSource(file) ? path.resolve(file) : file, name]),
    );
    bundler.onResolve({ filter: /./ }, ({ path: file, resolveDir, kind }) => {
      const name = names.get(file.startsWith('.') ? path.resolve(resolveDir, `${file}.ts`) : file);
      return name && kind !== 'entry-point' ? { path: `./deferred-${name}.js`, external: true } : undefined;
    });
  },
};

// Names are kept for stack traces. `keepNames` would do that too, but at a cost each time that a closure is made.
const common = { minifyWhitespace: true, minifySyntax: true, lineLimit: 500, sourcemap: 'linked' };
const bundle = (options) => () => build({ ...common, bundle: true, ...options });

/** esbuild splits only ES modules, and VS Code loads only CommonJS, so the parts are converted afterwards. */
async function buildEntries() {
  const deferred = Object.entries(DEFERRED).map(([name, file]) => [`deferred-${name}`, file]);
  const entryPoints = { ...ENTRIES, ...Object.fromEntries(deferred) };
  const { outputFiles } = await build({
    ...node,
    ...{ entryPoints, outdir: 'dist', chunkNames: 'part-[hash]', write: false, sourcemap: 'inline' },
    ...{ bundle: true, splitting: true, format: 'esm', supported: {}, banner: { js: OWN_FETCH } },
    plugins: [...node.plugins, keepDeferred],
  });
  await Promise.all(outputFiles.map(writeAsCommonJs));
  const current = outputFiles.map((file) => path.basename(file.path));
  for (const file of fs.readdirSync('dist'))
    if (/^(part|deferred)-/.test(file) && !current.includes(file.replace(/\.map$/, '')))
      fs.rmSync(path.join('dist', file));
}

/**
 * esbuild copies each member of `vscode` or `node:fs` for every file that imports it, which would take most of the
 * activation's time. The stand-in's name is as long as the one that it replaces, so the source map holds.
 */
const BY_REFERENCE = 'function __byRef(module){return{__proto__:module,default:module}}';
/** The first read reaches the proxy, which loads the module and copies its exports. Later reads cost nothing extra. */
const ON_FIRST_READ =
  'function __defer(file){const exports={__proto__:new Proxy({},{get:(_,name)=>' +
  'Object.assign(Object.setPrototypeOf(exports,null),require(file))[name]})};return exports}';

/** esbuild would put two getters before each export. Parts need none, since no export is assigned after its part has loaded. */
function withPlainExports(text) {
  return text.replace(/^export \{([^}]*)\};(?=\s*(\/\*!|\/\/# sourceMappingURL))/m, (_statement, names) => {
    return `module.exports = { __esModule: true, ${names.replace(/(\S+) as ([\w$]+)/g, '$2: $1')} };`;
  });
}

async function writeAsCommonJs({ path: outfile, text }) {
  const { platform, target, supported } = node;
  const { outputFiles } = await build({
    ...{ ...common, platform, target, supported, outfile, format: 'cjs', write: false },
    stdin: {
      contents: path.basename(outfile).startsWith('part-') ? withPlainExports(text) : text,
      resolveDir: path.dirname(outfile),
    },
    footer: { js: BY_REFERENCE + ON_FIRST_READ },
  });
  fs.mkdirSync('dist', { recursive: true });
  for (const file of outputFiles)
    fs.writeFileSync(
      file.path,
      file.text
        .replace(/__toESM(?=\(\s*require\(\s*"(vscode|node:[\w/]+)")/g, '__byRef')
        .replace(/(?<==\s*)require(?=\(\s*"\.\/deferred-)/g, '__defer'),
    );
}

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
