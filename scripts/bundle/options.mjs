// What all bundles have in common.
import { createHash } from 'node:crypto';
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
export const lazyFiles = sources.filter((file) => file.endsWith('.lazy.ts'));
export const LAZY = /\.lazy$/;
export const lazyBundle = (file) => `./${path.basename(file)}.js`;
const keepLazy = {
  name: 'lazy',
  setup: (bundler) => bundler.onResolve({ filter: LAZY }, (file) => ({ path: lazyBundle(file.path), external: true })),
};

/** `z.locales` would bring sixty languages into every bundle. Zod imports English by itself. */
const dropLocales = {
  name: 'locales',
  setup: (bundler) => bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({ contents: '' })),
};

/**
 * Cadre's code and the libraries in it call this for `fetch`, so that `routeFetch` can send their requests through a proxy
 * and leave those of other code in the process alone.
 */
export const OWN_FETCH = 'globalThis.cadreFetch??=(...request)=>globalThis.fetch(...request);';

export const node = {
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

// Names are kept for stack traces. `keepNames` would do that too, but at a cost each time that a closure is made.
export const common = { minifyWhitespace: true, minifySyntax: true, lineLimit: 500, sourcemap: 'linked' };
