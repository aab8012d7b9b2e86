import fs from 'node:fs/promises';
import path from 'node:path';
import type { Environment } from '../../system/child';
import { isInside, realPath } from '../../system/paths';
import { BackendError, type BackendContext } from '../contract';
import { homeIn, namesIn } from './config-file';

/** The configuration that one vendor's agent takes from the folder in which it works, and that can run commands. */
export interface ProjectConfig {
  /** Files and folders, which it looks for in its own folder and in those above. */
  names: readonly string[];
  /**
   * What an untrusted folder gets. `ignore`: the agent is told to load nothing from it. `ignore-if-found`: the same,
   * but only if one of `names` is there, since the agent loses something by it. `refuse`: the agent cannot be told,
   * so it is not started if one of `names` is there.
   */
  untrusted: 'ignore' | 'ignore-if-found' | 'refuse';
  /** What it loses by ignoring the folder's configuration, as a sentence for the user. */
  loss?: string;
  /** Its files of instructions, which run nothing, but which it then ignores too. */
  instructions?: readonly string[];
  /** The user's own file that tells this agent not to trust `folder`, if there is one. */
  distrustedBy?(folder: string, env: Environment): Promise<string | undefined>;
}

export interface Screening {
  trusted: boolean;
  /** Present if the agent must be told to load nothing from the folder. It lists what is there. */
  ignored?: string[];
  /** The context to start it with. */
  context: BackendContext;
}

export function isTrusted({ workspace }: BackendContext): boolean {
  return workspace?.trusted() ?? false;
}

/**
 * Decides how an agent may start in its folder, and tells the user what is left out. Rejects if it may not start. `env` leads
 * to the user's own files.
 */
export async function screenProject(
  label: string,
  config: ProjectConfig | undefined,
  context: BackendContext,
  env = context.env,
): Promise<Screening> {
  const trusted = isTrusted(context);
  if (!config) return { trusted, context };
  const { cwd } = context;
  const folder = context.workspace?.folder ?? cwd;
  const distrusting = (await config.distrustedBy?.(folder, env)) ?? (await config.distrustedBy?.(cwd, env));
  if (trusted && !distrusting) return { trusted, context };

  // In a worktree, agents also read some of their configuration from the main checkout.
  const found = await findAbove([folder, cwd], config.names, env);
  const listed = [...new Set(found.map((file) => nameOf(file, [cwd, folder])))].join(', ');
  const until = distrusting
    ? `while ${distrusting} says not to trust this folder`
    : 'until you trust this folder with "cadre trust"';
  if (config.untrusted === 'refuse') {
    if (found.length === 0) return { trusted, context };
    const message = `${label} would load ${listed}, which can run commands, so it does not start here ${until}.`;
    throw new BackendError({ kind: 'failed', message });
  }
  if (config.untrusted === 'ignore-if-found' && found.length === 0 && !distrusting) return { trusted, context };

  const title = `${label} ignores ${listed || "the folder's configuration"} ${until}. ${config.loss ?? ''}`.trim();
  if (listed || config.loss) context.update({ sessionUpdate: 'notice', severity: 'warning', title });
  const instructions = await findAbove([cwd], config.instructions ?? [], env);
  const pointer = instructions.length > 0 ? `Read the project's instructions first: ${instructions.join(', ')}` : '';
  const systemPrompt = [context.systemPrompt, pointer].filter(Boolean).join('\n\n');
  return { trusted, ignored: found, context: { ...context, systemPrompt } };
}

/** Looks in each of `starts` and above it. What is in the home folder itself, or above that, is the user's own. */
async function findAbove(starts: string[], names: readonly string[], env: Environment): Promise<string[]> {
  const home = realPath(homeIn(env));
  const folders = new Set<string>();
  for (let folder of starts.map(realPath)) {
    for (; !isInside(folder, home) && !folders.has(folder); folder = path.dirname(folder)) folders.add(folder);
  }
  const files = [...folders].flatMap((folder) => names.map((name) => path.join(folder, name)));
  const filled = await Promise.all(files.map(holdsAnything));
  return files.filter((_, at) => filled[at]);
}

async function holdsAnything(file: string): Promise<boolean> {
  const stats = await fs.stat(file).catch(() => undefined);
  if (!stats) return false;
  return stats.isDirectory() ? (await namesIn(file)).length > 0 : !stats.isFile() || stats.size > 0;
}

function nameOf(file: string, folders: string[]): string {
  const folder = folders.map(realPath).find((each) => isInside(each, file));
  return folder ? path.relative(folder, file) : file;
}
