import { NODE_DOWNLOAD } from '../../backends/acp/presets/locate';
import { majorOf } from '../../backends/acp/presets/newer-node';
import { causeAndFix, type Inquiry, type Readiness } from '../../backends/readiness';
import { Kernel } from '../../builtin/plugins/code/jupyter/kernel';
import { findBrowser } from '../../builtin/plugins/gui/browser/find';
import { chooseDisplay, Display, notInstalled } from '../../builtin/plugins/gui/desktop/display';
import { Git } from '../../changes/git';
import { findRepository } from '../../changes/repository';
import { messageOf } from '../../system/errors';
import { findProgram } from '../../system/find-program';
import { ptyFailure } from '../../system/terminal/spawn';
import type { Surroundings } from './survey';

const OLDEST_GIT = '2.38';
const OLDEST_NODE = 20;
const NODE_FOR_CLAUDE = 22;

export async function git({ folder, stateDir, env }: Surroundings): Promise<Readiness> {
  const cwd = folder ?? stateDir;
  const without = 'so workers get no worktrees, and there is no review or landing';
  const install = { text: `Install git ${OLDEST_GIT} or later.`, url: 'https://git-scm.com/downloads' };
  if (!(await findProgram('git', { cwd, env })))
    return { state: 'missing', detail: `It is not installed, ${without}.`, fix: install };
  const [version = '0'] = /\d+(\.\d+)*/.exec(await Git.in(cwd, env).text('version')) ?? [];
  if (version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0)
    return { state: 'missing', detail: `Version ${version} is too old, ${without}.`, fix: install };
  if (folder === undefined) return { state: 'ready', detail: `Version ${version}.` };

  const repository = await findRepository(folder, stateDir, () => Promise.resolve(env));
  if (typeof repository !== 'string') return { state: 'ready', detail: `Version ${version}, in ${repository.root}.` };
  const fix = { text: 'Put the folder in a git repository, and commit its files.' };
  return { state: 'missing', detail: `Version ${version}, but ${repository}, ${without}.`, fix };
}

export async function pty(): Promise<Readiness> {
  const failure = await ptyFailure();
  if (failure === undefined) return { state: 'ready', detail: 'Commands and terminal agents get a pseudoterminal.' };
  return {
    state: 'missing',
    detail: `node-pty does not load, so commands run on pipes: ${failure}`,
    fix: { text: `Install Cadre's .vsix for ${process.platform}-${process.arch}, or with npm's optional packages.` },
  };
}

export async function node({ context }: Inquiry): Promise<Readiness> {
  const [found, npx] = await Promise.all([findProgram('node', context), findProgram('npx', context)]);
  const major = found ? await majorOf(found, context) : 0;
  if (major >= OLDEST_NODE && npx) {
    const note = major < NODE_FOR_CLAUDE ? ` Claude Code's adapter looks for ${NODE_FOR_CLAUDE} or later.` : '';
    return { state: 'ready', detail: `Version ${major}, with npx.${note}` };
  }
  const lack = major === 0 ? 'None is on your PATH' : `Version ${major} ${npx ? 'is too old' : 'has no npx'}`;
  return {
    state: 'missing',
    detail: `${lack}. Claude Code's and Codex's adapters and Gemini run on it.`,
    fix: { text: `Install Node.js ${NODE_FOR_CLAUDE} or later, with npm.`, url: NODE_DOWNLOAD },
  };
}

export async function python({ context, settings }: Inquiry): Promise<Readiness> {
  try {
    const kernel = await Kernel.start(context, context.stateDir, settings.builtin.code?.python);
    await kernel.ready(context.signal);
    await kernel.end();
    return { state: 'ready', detail: 'A kernel starts, so the built-in agent can run Python cells.' };
  } catch (error) {
    return { state: 'missing', ...causeAndFix(messageOf(error), { setting: 'builtin.code.python' }) };
  }
}

export function browser({ context, settings }: Inquiry): Promise<Readiness> {
  return findBrowser(settings.builtin.gui?.browser, context).then(
    (found) => ({ state: 'ready', detail: `The built-in agent browses with ${found}.` }),
    (error: unknown) => ({ state: 'missing', ...causeAndFix(messageOf(error), { setting: 'builtin.gui.browser' }) }),
  );
}

export async function desktop({ context, settings: { computer } }: Inquiry): Promise<Readiness> {
  if (process.platform !== 'linux')
    return { state: 'missing', detail: 'It needs X11 on Linux.', fix: { text: 'Let agents use the browser instead.' } };
  const lacking = [];
  for (const tool of ['xdotool', 'xwd', 'xmodmap'] as const)
    if (!(await findProgram(tool, context))) lacking.push(notInstalled(tool));
  if (lacking.length > 0) {
    const fix = { text: "Install X11's tools.", command: 'sudo apt-get install xdotool x11-apps x11-xserver-utils' };
    return { state: 'missing', detail: lacking.join('\n'), fix };
  }
  if (!computer.enabled) {
    const fix = { text: 'Set computer.enabled to let them see and use it.', setting: 'computer.enabled' };
    return { state: 'missing', detail: 'Its tools are installed, but it is off for agents.', fix };
  }
  const setting = 'computer.display';
  const choice = chooseDisplay(computer, context.env);
  if ('reason' in choice) return { state: 'missing', ...causeAndFix(choice.reason, { setting }) };
  return new Display(choice.display, context).run('xdotool', ['getdisplaygeometry'], context).then(
    () => ({ state: 'ready', detail: `Agents may use the display ${choice.display}.` }),
    (error: unknown) => ({
      state: 'missing',
      detail: messageOf(error),
      fix: { text: `Start that display, or name another in ${setting}.`, setting },
    }),
  );
}
