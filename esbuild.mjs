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

const node = {
  platform: 'node',
  target: 'node20.19',
  // jsonc-parser's UMD build hides its requires from the bundler.
  mainFields: ['module', 'main'],
  external: ['vscode', '@lydell/node-pty'],
  supported: { 'dynamic-import': false },
  plugins: [keepLazy, dropLocales],
  define: { 'process.env.CADRE_BUILD': JSON.stringify(buildId) },
};
const page = { platform: 'browser', target: 'es2022', loader: { '.ttf': 'file' }, assetNames: '[name]' };

const bundles = {
  extension: { ...node, entryPoints: ['src/extension.ts'], outfile: 'dist/extension.js' },
  // Every agent runs cli.js as its MCP server, so the commands stay in a file that it never parses.
  cli: {
    ...node,
    entryPoints: ['src/cli/entry.ts'],
    outfile: 'dist/cli.js',
    external: ['./program.js'],
  },
  program: { ...node, entryPoints: ['src/cli/program.ts'], outfile: 'dist/program.js' },
  index: { ...node, entryPoints: ['src/index.ts'], outfile: 'dist/index.js' },
  process: { ...node, entryPoints: ['src/library/process.ts'], outfile: 'dist/process.js' },
  acp: { ...node, entryPoints: ['src/library/acp.ts'], outfile: 'dist/acp.js' },
  guard: { ...node, entryPoints: ['src/system/guard/main.ts'], outfile: 'dist/guard.js' },
  ...Object.fromEntries(
    lazyFiles.map((file) => {
      const name = path.basename(file, '.ts');
      return [name, { ...node, entryPoints: [path.join('src', file)], outfile: `dist/${name}.js` }];
    }),
  ),
  chat: { ...page, entryPoints: ['webview-ui/chat/main.tsx'], outfile: 'dist/pages/chat.js' },
  dashboard: { ...page, entryPoints: ['webview-ui/dashboard/main.tsx'], outfile: 'dist/pages/dashboard.js' },
  run: { ...page, entryPoints: ['webview-ui/run/main.tsx'], outfile: 'dist/pages/run.js' },
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(bundles);
await Promise.all(
  names.map((name) => build({ bundle: true, minify: true, keepNames: true, sourcemap: 'linked', ...bundles[name] })),
);
if (names.includes('cli')) fs.chmodSync('dist/cli.js', 0o755);
