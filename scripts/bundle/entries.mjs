// Builds the extension, the command and the library together.
import { build } from 'esbuild';
import fs from 'node:fs';
import path from 'node:path';
import { rolldown } from 'rolldown';
import { common, LAZY, lazyBundle, node, OWN_FETCH } from './options.mjs';

/** These share their code, as `dist/part-*.js`, so an `import()` in any of them is parsed only when it is reached. */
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
const deferredNames = new Map(
  Object.entries(DEFERRED).map(([name, file]) => [file.startsWith('src/') ? path.resolve(file) : file, name]),
);
const keepApart = {
  name: 'lazy and deferred',
  resolveId(file, importer) {
    if (!importer) return null;
    if (LAZY.test(file)) return { id: lazyBundle(file), external: true };
    const name = deferredNames.get(file.startsWith('.') ? path.resolve(importer, '..', `${file}.ts`) : file);
    return name ? { id: `./deferred-${name}.js`, external: true } : null;
  },
};

/**
 * Rolldown splits the entries, because it knows what has been loaded when an `import()` is reached, and esbuild does
 * not. So it makes fewer parts. It also drops more of zod, and shortens names without touching those of functions.
 */
export async function buildEntries() {
  const deferred = Object.entries(DEFERRED).map(([name, file]) => [`deferred-${name}`, file]);
  const { platform, external, mainFields, target, define } = node;
  const graph = await rolldown({
    ...{ platform, external, resolve: { mainFields }, transform: { target, define }, plugins: [keepApart] },
    input: { ...ENTRIES, ...Object.fromEntries(deferred) },
    // Node.js scans the whole of a file that an ES module imports, so an entry holds no shared code.
    preserveEntrySignatures: 'strict',
  });
  const { output } = await graph.generate({
    ...{ dir: 'dist', chunkFileNames: 'part-[name]-[hash].js', sourcemap: 'inline', intro: OWN_FETCH },
    polyfillRequire: false,
    minify: { mangle: { keepNames: true }, compress: false, codegen: { removeWhitespace: false } },
  });
  const parts = output.filter(({ type }) => type === 'chunk');
  await Promise.all(parts.map(writeAsCommonJs));
  const current = parts.map(({ fileName }) => fileName);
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
    return `module.exports = { __esModule: true, ${names.replace(/([\w$]+) as ([\w$]+)/g, '$2: $1')} };`;
  });
}

/** VS Code loads only CommonJS. Lines stay short, because Node.js prints the one on which an uncaught error was thrown. */
async function writeAsCommonJs({ fileName, isEntry, code }) {
  const { platform, target, supported } = node;
  const outfile = path.resolve('dist', fileName);
  const { outputFiles } = await build({
    ...{ ...common, platform, target, supported, outfile, format: 'cjs', write: false },
    stdin: { contents: isEntry ? code : withPlainExports(code), resolveDir: path.dirname(outfile) },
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
