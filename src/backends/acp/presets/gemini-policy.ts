// Gemini obeys the matching rule with the highest priority, and of equal ones the first that it loaded. A question
// that outranked all of the user's rules would outrank their denials too. So each question goes only just above the
// rule that it replaces, and the user's own rules are all loaded as they are.
import path from 'node:path';
import { stringify } from 'smol-toml';
import { z } from 'zod';
import { BackendError, type BackendContext } from '../../contract';
import { homeIn, namesIn, readJson, readToml } from '../../project/config-file';
import { geminiFolder } from '../../project/vendors';
import { stateFile } from '../../state-file';

const SHELL = 'run_shell_command';
const ASKED = [SHELL, 'replace', 'write_file', 'web_fetch'];
const NO_ORCHESTRATION = { toolName: ['invoke_agent', 'enter_plan_mode'], decision: 'deny', priority: 999 };

/** The priorities that Gemini 0.72 gives to what its settings allow. */
const PRIORITY = { allowedTools: 300, coreTools: 250, allowedServers: 100 };

const SYSTEM_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/GeminiCli',
  win32: 'C:\\ProgramData\\gemini-cli',
};

const rule = z.looseObject({
  toolName: z.union([z.string(), z.array(z.string())]),
  mcpName: z.string().optional(),
  decision: z.enum(['allow', 'ask_user', 'deny']),
  priority: z.number().int().min(0).max(999),
});
type Rule = z.infer<typeof rule>;
const policy = z.object({ rule: z.array(rule) });

const list = z.array(z.string()).optional().catch(undefined);
const settings = z
  .object({
    policyPaths: list,
    tools: z.object({ allowed: list, core: list }).optional().catch(undefined),
    mcp: z.object({ allowed: list }).optional().catch(undefined),
  })
  .catch({});
type Settings = z.infer<typeof settings>;

/** The flags that make Gemini ask about commands, edits, fetches and the tools of `servers`, unless it denies them. */
export async function policyFlags(
  context: BackendContext,
  servers: string[],
  readsProject: boolean,
): Promise<string[]> {
  const own = geminiFolder(context.env);
  const layers = await readSettings(context, readsProject);
  const named = new Set(layers.flatMap(({ policyPaths = [] }) => policyPaths.map((each) => placeOf(each, context))));
  // The flag replaces both that setting and the usual folder.
  const places = named.size > 0 ? [...named] : [path.join(own, 'policies')];
  const paths: string[] = [];
  const add = async (rules: object[]) => {
    paths.push(await stateFile(context, `gemini-policy-${paths.length}.toml`, stringify({ rule: rules })));
  };

  await add([NO_ORCHESTRATION]);
  // One file for each of the user's, because Gemini drops a whole file for one mistake in it.
  for (const file of await policyFiles(places)) {
    const rules = await readRules(file);
    if (rules.length > 0)
      await add(rules.flatMap((each) => (each.decision === 'deny' ? each : questionsFor(each, servers))));
  }
  paths.push(...places);
  // An extension's rules rank below any that a flag can add, so its denials are repeated above the last questions.
  for (const file of await policyFiles(await extensionPolicies(own))) {
    const denials = (await readRules(file)).filter(({ decision }) => decision === 'deny');
    const repeated = denials.flatMap((each) => narrowed({ ...each, priority: 0 }, []));
    if (repeated.length > 0) await add(repeated);
  }
  // It asks about the tools of a server unless something allows them.
  const last = questionsFor({ toolName: ASKED, decision: 'allow', priority: 0 }, []);
  await add([...allowedBy(layers).flatMap((each) => questionsFor(each, servers)), ...last]);

  const unusable = paths.find((each) => each.includes(','));
  if (unusable) {
    const message = `Gemini cannot be given the policy ${unusable}, because its path has a comma. Move it to a path without one.`;
    throw new BackendError({ kind: 'failed', message });
  }
  return paths.flatMap((each) => ['--policy', each]);
}

/** The same rule as a question, for those of its tools that Cadre must be asked about. */
function questionsFor(lenient: Rule, servers: string[]): Rule[] {
  return narrowed({ ...lenient, decision: 'ask_user' }, servers).map((each) => {
    const hasPattern = ['argsPattern', 'commandPrefix', 'commandRegex'].some((key) => key in each);
    // Gemini 0.72 skips the question about a command that it deems safe, unless the rule has a pattern.
    return each.toolName === SHELL && !hasPattern ? { ...each, argsPattern: 'command' } : each;
  });
}

function narrowed(wide: Rule, servers: string[]): Rule[] {
  return [wide.toolName].flat().flatMap((name) => {
    const tools = wide.mcpName ? [] : ASKED.filter((tool) => name === '*' || name === tool);
    // Over ACP, Gemini 0.72 matches a call to no rule that names its server. So a rule for all servers stays one.
    const ofServers = !wide.mcpName && name === '*' ? 'mcp_*' : name;
    const isShared = servers.some((server) =>
      wide.mcpName
        ? ['*', server].includes(wide.mcpName)
        : ofServers === 'mcp_*' || ofServers.startsWith(`mcp_${server}_`),
    );
    return [...tools, ...(isShared ? [ofServers] : [])].map((toolName) => ({ ...wide, toolName }));
  });
}

/** The rules that Gemini makes of its settings. */
function allowedBy(layers: Settings[]): Rule[] {
  const strongest = (listIn: (layer: Settings) => string[] | undefined) => layers.map(listIn).findLast(Boolean) ?? [];
  const allow =
    (priority: number) =>
    (entry: string): Rule => {
      const [, name = entry, commandPrefix] = /^([\w-]+)\((.*)\)$/.exec(entry) ?? [];
      const toolName = name === 'ShellTool' ? SHELL : name;
      return { toolName, decision: 'allow', priority, ...(toolName === SHELL && commandPrefix && { commandPrefix }) };
    };
  return [
    ...strongest(({ tools }) => tools?.allowed).map(allow(PRIORITY.allowedTools)),
    ...strongest(({ tools }) => tools?.core).map(allow(PRIORITY.coreTools)),
    ...strongest(({ mcp }) => mcp?.allowed).map((mcpName) => ({ ...allow(PRIORITY.allowedServers)('*'), mcpName })),
  ];
}

/** From the weakest layer to the strongest. */
async function readSettings({ cwd, env }: BackendContext, readsProject: boolean): Promise<Settings[]> {
  const system =
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH ??
    path.join(SYSTEM_FOLDERS[process.platform] ?? '/etc/gemini-cli', 'settings.json');
  const files = [
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH ?? path.join(path.dirname(system), 'system-defaults.json'),
    path.join(geminiFolder(env), 'settings.json'),
    ...(readsProject ? [path.join(cwd, '.gemini', 'settings.json')] : []),
    system,
  ];
  return Promise.all(files.map(async (file) => settings.parse(await readJson(file))));
}

/** Gemini's settings may hold `$NAME`, `${NAME}` and `${NAME:-default}`. */
function placeOf(setting: string, { cwd, env }: BackendContext): string {
  const filled = setting.replace(
    /\$(?:(\w+)|\{([^}]+?)(?::-([^}]*))?\})/g,
    (whole, bare?: string, braced?: string, fallback?: string) => {
      const value = env[bare ?? braced ?? ''];
      return (value === '' ? fallback : undefined) ?? value ?? fallback ?? whole;
    },
  );
  return path.resolve(
    cwd,
    filled.replace(/^~(?=$|[\\/])/, () => homeIn(env)),
  );
}

async function policyFiles(places: string[]): Promise<string[]> {
  const inside = async (place: string) => (await namesIn(place)).map((name) => path.join(place, name));
  const files = await Promise.all(places.map(async (place) => [place, ...(await inside(place))]));
  return files.flat().filter((file) => file.endsWith('.toml'));
}

async function readRules(file: string): Promise<Rule[]> {
  return policy.safeParse(await readToml(file)).data?.rule ?? [];
}

const linked = z.object({ type: z.literal('link'), source: z.string() });

async function extensionPolicies(own: string): Promise<string[]> {
  const root = path.join(own, 'extensions');
  const policiesOf = async (name: string) => {
    const link = linked.safeParse(await readJson(path.join(root, name, '.gemini-extension-install.json'))).data;
    return path.join(link?.source ?? path.join(root, name), 'policies');
  };
  return Promise.all((await namesIn(root)).map(policiesOf));
}
