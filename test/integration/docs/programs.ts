import assert from 'node:assert/strict';
import { PluginRegistry } from '../../../src/backends/builtin/plugin-registry';
import { asBackend } from '../../../src/backends/simple';
import { localWorkplace } from '../../../src/builtin/local-workplace';
import * as library from '../../../src/index';
import * as acp from '../../../src/library/acp';
import * as processes from '../../../src/library/process';
import { NEVER } from '../../support/acp-host';

const MODULES = { cadre: library, 'cadre/acp': acp, 'cadre/process': processes };
const AsyncFunction = (async () => undefined).constructor;

/** What `activate` gives another extension, with the real checks of a plugin and a backend but no editor. */
function extensionApi() {
  const plugins = new PluginRegistry();
  const exports = {
    ...library,
    registerPlugin: (plugin) => plugins.register(plugin),
    registerBackend: (_name, backend) => (asBackend(backend), { dispose: () => undefined }),
  };
  return { extensions: { getExtension: (id) => id === 'cadre.cadre' && { exports, activate: async () => exports } } };
}

/** Runs an example in this process, with the names that the docs leave to the reader, and checks what it declares. */
export async function runProgram(source: string, scratch: string): Promise<void> {
  const code = source
    .replace(/^import (\{[^}]*\}) from ('.*');/gm, 'const $1 = imported($2);')
    .replaceAll("'/tmp/", `'${scratch}/`);
  const declared = [...code.matchAll(/^const (?:\{([^}]*)\}|(\w+)) =/gm)].map(([, list, name]) => list ?? name);
  const given = {
    imported: (name) => MODULES[name] ?? assert.fail(`There is no module "${name}".`),
    vscode: extensionApi(),
    context: { subscriptions: [] },
    model: 'anthropic/claude-sonnet-4-6',
    signal: NEVER,
    translate: (text: string) => text.toUpperCase(),
  };
  const workplace = localWorkplace();
  const run = AsyncFunction(...Object.keys(given), `{ ${code}\nreturn { ${declared.join(', ')} }; }`);
  const values = await run.call({ agent: { workplace } }, ...Object.values(given)).finally(() => workplace.dispose());
  await values.agent?.dispose();

  for (const [name, value] of Object.entries(values)) if (name !== 'error') assert.notEqual(value, undefined, name);
  assert.notEqual(values.success, false, values.error ?? JSON.stringify(values.tasks));
  assert.equal(values.stopReason ?? 'end_turn', 'end_turn');
  for (const agent of Object.values(values).filter((value) => value?.backend?.run))
    assert.ok((await new library.Cadre().runAgent(agent, 'Hello.')).success);
}
