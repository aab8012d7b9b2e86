import { withVariable } from './project';

export type Scripts = Record<string, string | undefined>;

const RUNS_SCRIPT = /\b(?:npm|pnpm|yarn|bun(?= run)) (?:run(?:-script)? )?([\w:.-]+)/g;
const WATCH_OPTION =
  /\s--watch(?:All)?(?:=true)?(?=\s|$)|(?<=\b(?:mocha|ava|vitest|tsc)\b[^&|;]*)\s-w(?=\s|$)|(?<=\bvitest)\s(?:watch|dev)\b/g;
const ALWAYS_WATCHES = /\b(?:nodemon|onchange|chokidar|watchexec|cypress open)\b/;
/** These watch unless `CI` is set. */
const WATCHES_OUTSIDE_CI = /\bvitest\b(?![^&|;]*\s(?:--)?run\b)|\b(?:react-scripts|craco|react-app-rewired) test\b/;
/** And these unless they get an option. */
const WATCHES_WITHOUT: [RegExp, string][] = [
  [/\bng test\b(?![^&|;]*(?:--watch[= ]false|--no-watch))/, '--watch=false'],
  [/\bkarma start\b(?![^&|;]*--single-?run)/i, '--single-run'],
];
const ONE_COMMAND = /^[\w-]+(?: [\w@%+=:,./*'" -]*)?$/;
const PUBLISHES = /\b(?:npm|pnpm|yarn|bun) publish\b(?![^&|;]*--dry-run)|\bgit push\b|\bdeploy\b/;

/**
 * A command that runs the same tests once and ends, where `line` would go on watching files. Nothing if there is none, or if
 * a script that it reaches publishes. `exec` is how the package manager runs a package's program.
 */
export function asOneRun(line: string, scripts: Scripts, manager: string, exec: string): string | undefined {
  const reached = scriptsReachedBy(line, scripts);
  const all = [line, ...reached].join(' ; ');
  if (ALWAYS_WATCHES.test(all) || PUBLISHES.test(all)) return undefined;
  const [only = ''] = reached.length === 1 ? reached.filter((script) => ONE_COMMAND.test(script)) : [];

  if (all.search(WATCH_OPTION) !== -1) {
    const command = only.replace(WATCH_OPTION, '');
    if (command === only) return undefined;
    return asOneRun(/^(?:node|bun) /.test(command) ? command : `${manager} ${exec} ${command}`, {}, manager, exec);
  }
  const [, option] = WATCHES_WITHOUT.find(([pattern]) => pattern.test(all)) ?? [];
  if (option !== undefined && !line.includes(option)) {
    if (reached.length > 0 && only === '') return undefined;
    return `${line}${manager === 'npm' && !line.includes(' -- ') ? ' --' : ''} ${option}`;
  }
  return WATCHES_OUTSIDE_CI.test(all) ? withVariable('CI=true', line) : line;
}

/** The text of each script that a line runs, and of those that they run in turn. */
function scriptsReachedBy(line: string, scripts: Scripts): string[] {
  const texts = new Set([line]);
  for (const text of texts) {
    for (const [, name = ''] of text.matchAll(RUNS_SCRIPT)) {
      const script = Object.hasOwn(scripts, name) ? scripts[name] : undefined;
      if (script !== undefined) texts.add(script);
    }
  }
  return [...texts].slice(1);
}
