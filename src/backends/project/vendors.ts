// Each vendor's project configuration, for its ACP preset and for its terminal interface alike.
import path from 'node:path';
import { z } from 'zod';
import type { Environment } from '../../system/child';
import { isInside, realPath } from '../../system/paths';
import { homeIn, readJson, readToml } from './config-file';
import type { ProjectConfig } from './screening';

const CLAUDE_SETTINGS = ['.claude/settings.json', '.claude/settings.local.json'];

export const claudeProject: ProjectConfig = {
  names: ['.claude', '.mcp.json'],
  // It also loads settings that appear while it runs, and the skills of any subfolder that it reads in.
  untrusted: 'ignore',
  instructions: ['CLAUDE.md', 'CLAUDE.local.md', '.claude/CLAUDE.md'],
};

const claudeDenials = z.object({ permissions: z.object({ deny: z.array(z.string().catch('')) }) });

/** The deny rules in what Claude Code is told to ignore. They run nothing, and must still hold. */
export async function claudeDenyRules(ignored: string[]): Promise<string[]> {
  const folders = new Set(ignored.map((file) => path.dirname(file)));
  const files = [...folders].flatMap((folder) => CLAUDE_SETTINGS.map((name) => path.join(folder, name)));
  const settings = await Promise.all(files.map(readJson));
  const rules = settings.flatMap((each) => claudeDenials.safeParse(each).data?.permissions.deny ?? []);
  // They travel as one list, in which an open bracket would swallow the rules after it.
  return [...new Set(rules.filter((rule) => /^\w[\w*-]*(?:\(.*\))?$/.test(rule)))];
}

const codexProjects = z.object({ projects: z.record(z.string(), z.object({ trust_level: z.string().optional() })) });

export function codexFolder(env: Environment): string {
  return env.CODEX_HOME ?? path.join(homeIn(env), '.codex');
}

export const codexProject: ProjectConfig = {
  names: ['.codex'],
  // codex-acp 2.13 marks the folder of every conversation as trusted, over all other settings.
  untrusted: 'refuse',
  async distrustedBy(folder, env) {
    const file = path.join(codexFolder(env), 'config.toml');
    const projects = Object.entries(codexProjects.safeParse(await readToml(file)).data?.projects ?? {});
    const rules = projects.map(([place, { trust_level: level }]) => ({ place, distrusts: level === 'untrusted' }));
    return nearestDistrusts(folder, rules) ? file : undefined;
  },
};

export function geminiFolder(env: Environment): string {
  return path.join(env.GEMINI_CLI_HOME ?? homeIn(env), '.gemini');
}

export const geminiProject: ProjectConfig = {
  names: ['.gemini', '.env'],
  untrusted: 'ignore-if-found',
  loss: 'Meanwhile it starts no MCP server, and reaches Cadre only through shell commands.',
  instructions: ['GEMINI.md'],
  async distrustedBy(folder, env) {
    const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? path.join(geminiFolder(env), 'trustedFolders.json');
    const levels = z.record(z.string(), z.string()).safeParse(await readJson(file)).data ?? {};
    const rules = Object.entries(levels).map(([place, level]) => ({
      place: level === 'TRUST_PARENT' ? path.dirname(place) : place,
      distrusts: level === 'DO_NOT_TRUST',
    }));
    return nearestDistrusts(folder, rules) ? file : undefined;
  },
};

export const opencodeProject: ProjectConfig = {
  names: ['.opencode', 'opencode.json', 'opencode.jsonc', 'tui.json', 'tui.jsonc'],
  // OpenCode 1.19 runs a project's plugins even with OPENCODE_DISABLE_PROJECT_CONFIG set.
  untrusted: 'refuse',
};

/** OpenCode's formatters and language servers are the project's own programs, or load its scripts. */
export const OPENCODE_UNTRUSTED = { formatter: false, lsp: false };

export const cursorProject: ProjectConfig = {
  // Cursor also runs Claude Code's hooks.
  names: ['.cursor', ...CLAUDE_SETTINGS],
  untrusted: 'refuse',
};

function nearestDistrusts(folder: string, rules: { place: string; distrusts: boolean }[]): boolean {
  const [nearest] = rules
    .map((rule) => ({ ...rule, place: realPath(rule.place) }))
    .filter(({ place }) => isInside(place, realPath(folder)))
    .sort((a, b) => b.place.length - a.place.length);
  return nearest?.distrusts ?? false;
}
