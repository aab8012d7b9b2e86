import assert from 'node:assert/strict';
import { build } from 'esbuild';

/** The files that `entry` loads before any `import()`. */
async function loadedWith(entry: string): Promise<string[]> {
  const { metafile } = await build({
    ...{ entryPoints: [entry], bundle: true, write: false, metafile: true, platform: 'node' },
    ...{ packages: 'external', external: ['*.lazy'] },
  });
  const files = new Set([entry]);
  for (const file of files)
    for (const { path, kind } of metafile.inputs[file]?.imports ?? []) if (kind !== 'dynamic-import') files.add(path);
  return [...files];
}

describe('activation', () => {
  let files: string[];
  before(async () => (files = await loadedWith('src/extension.ts')));

  it('loads no library', () => {
    const libraries = files.filter((file) => !/^(src\/|webview-ui\/|node:|package\.json$)/.test(file));
    assert.deepEqual(libraries.sort(), ['vscode']);
  });

  it('loads no controller, backend, model, plugin or Slack bridge', () => {
    const heavy = /^src\/(controller\/controller|backends\/|builtin\/|bridges\/(?!slack\/host))/;
    assert.deepEqual(
      files.filter((file) => heavy.test(file)),
      [],
    );
  });
});
