// OpenCode obeys the last rule that matches. A question that came after all of the user's rules would replace their
// denials too. So Cadre repeats their rules after its question, in their order, with "ask" in place of "allow".
import { text as readAll } from 'node:stream/consumers';
import { z } from 'zod';
import { onAbort } from '../../../system/abort';
import { afterAwake } from '../../../system/clock';
import { describeExit, type Launch } from '../../../system/child';
import { parseJson } from '../../../system/json';
import { LogTail } from '../../../system/log-tail';
import { BackendError, type BackendContext } from '../../contract';
import { startFailure } from '../../start-failure';

const rule = z.object({ permission: z.string(), pattern: z.string(), action: z.enum(['allow', 'ask', 'deny']) });
export type Rule = z.infer<typeof rule>;

/** OpenCode's `permission` setting: the action for each pattern of each tool. */
type Permission = Record<string, Record<string, Rule['action']>>;

/** The rules in force for each of OpenCode's own agents. Only OpenCode knows all the places that they come from. */
export async function rulesInForce(context: BackendContext, launch: Launch, ms: number): Promise<Map<string, Rule[]>> {
  const listing = { ...launch, args: [...launch.args, 'agent', 'list'] };
  const child = await context.spawn(listing).catch((error: unknown) => Promise.reject(startFailure(error, listing)));
  const timer = afterAwake(ms, () => void child.end());
  const stopListening = onAbort(context.signal, () => void child.end());
  const log = new LogTail();
  child.stdin.end();
  child.stderr.setEncoding('utf8').on('data', (text: string) => log.add(text));
  const [output, exit] = await Promise.all([readAll(child.stdout), child.exited.finally(() => child.end())]).finally(
    () => {
      timer.dispose();
      stopListening();
    },
  );

  const agents = new Map<string, Rule[]>();
  for (const [, name = '', json = ''] of output.matchAll(/^(\S+) \(\w+\)\r?\n +(\[$.*?^\])/gms)) {
    const rules = z.array(rule).safeParse(parseJson(json)).data;
    if (rules) agents.set(name, rules);
  }
  if (exit.code === 0 && agents.size > 0) return agents;
  const said = log.shown();
  const message = `Cadre could not read OpenCode's permission rules, so it did not start it: "opencode agent list" ${describeExit(exit)} and listed none.${said && ` Its last output:\n${said}`}`;
  throw new BackendError({ kind: 'failed', message });
}

/**
 * What to add after `rules` so that OpenCode asks about each of `asked` unless it denies it already, and denies each
 * of `denied`. A name is a tool's, or ends in `*` for all that begin so.
 */
export function tightened(rules: Rule[], { asked, denied }: { asked: string[]; denied: string[] }): Permission {
  const everything = (action: Rule['action']) => (permission: string) => ({ permission, pattern: '*', action });
  const added = [
    ...asked.flatMap((tools) => [everything('ask')(tools), ...rules.flatMap((each) => repeatedFor(tools, each))]),
    ...denied.map(everything('deny')),
  ];
  const permission: Permission = {};
  const taken = new Set(rules.map((each) => each.permission));
  let open: { tools: string; actions: Permission[string] } | undefined;
  for (const { permission: tools, pattern, action } of lastOfEach(added)) {
    if (open?.tools !== tools) {
      open = { tools, actions: {} };
      const key = unusedSpelling(tools, taken);
      taken.add(key);
      permission[key] = open.actions;
    }
    open.actions[pattern] = action;
  }
  return permission;
}

/** A rule that is repeated later has no effect, since the last match wins. */
function lastOfEach(rules: Rule[]): Rule[] {
  const idOf = ({ permission, pattern }: Rule) => JSON.stringify([permission, pattern]);
  const last = new Map(rules.map((each, at) => [idOf(each), at]));
  return rules.filter((each, at) => last.get(idOf(each)) === at);
}

/** A key that the user's files have too would keep its place among theirs. A closing " *" also matches nothing. */
function unusedSpelling(tools: string, taken: Set<string>): string {
  let key = tools.endsWith('*') || taken.has(`${tools} *`) ? tools : `${tools} *`;
  while (taken.has(key)) key += '*';
  return key;
}

function repeatedFor(tools: string, { permission, pattern, action: given }: Rule): Rule[] {
  const action = given === 'deny' ? 'deny' : 'ask';
  const isServer = tools.endsWith('*');
  // A call of a server's tool has no text for a pattern to match.
  if (isServer && !/^\*+$/.test(pattern)) return [];
  if (covers(permission, tools)) return [{ permission: tools, pattern, action }];
  if (!isServer) return [];
  // A name such as `*_delete` takes in some of a server's tools, and others too. Only a denial is safe to repeat whole.
  const [, start] = /^(.*?)[*?]/.exec(permission) ?? [];
  const overlaps = start !== undefined && tools.startsWith(start);
  return covers(tools, permission) || (overlaps && action === 'deny') ? [{ permission, pattern, action }] : [];
}

function covers(wildcard: string, name: string): boolean {
  const source = wildcard
    .replace(/[.+^${}()|[\]\\]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '[^*]');
  return new RegExp(`^${source.replace(/ \.\*$/, '( .*)?')}$`, 's').test(name);
}
