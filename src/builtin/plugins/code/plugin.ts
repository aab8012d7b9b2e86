import fs from 'node:fs';
import path from 'node:path';
import type { CodeOptions } from '../../../config/code';
import { expandHome, realPath } from '../../../system/paths';
import { AgentPlugin } from '../../plugin';
import type { Tool } from '../../tool';
import { inside } from '../../workplace';
import { Editor } from './editor/editor';
import { Jupyter } from './jupyter/jupyter';
import { CODE_ENVIRONMENT, environmentSection, LOCAL_SHELL, type ShellName } from './prompt';
import { SandboxClient } from './sandbox/client';
import { SandboxEditor } from './sandbox/editor';
import { SandboxJupyter } from './sandbox/jupyter';
import { SandboxShell } from './sandbox/shell';
import { withDefaults, type CodeSettings } from './settings';
import { Shell } from './shell/shell';
import { codeTools, type Runners } from './tools';

export { CODE_ENVIRONMENT };

const SANDBOX_HOME = '/home/gem';

/** A terminal, a file editor and Python, on this machine or in a remote sandbox. */
export class CodePlugin extends AgentPlugin {
  readonly name = 'code';
  override environmentSection = CODE_ENVIRONMENT;
  override usageExamples = [{ name: 'execute_bash', arguments: { command: 'git status --short' } }];
  private readonly settings: CodeSettings;
  private shell: ShellName = 'Bash';
  private runners: Runners | undefined;

  constructor(options: CodeOptions = {}) {
    super();
    this.settings = withDefaults(options);
  }

  override async initialize(): Promise<void> {
    const url = this.settings.sandboxUrl || this.agent.workplace.env.AIO_SANDBOX_URL;
    if (!url) this.shell = LOCAL_SHELL;
    this.runners = url ? await this.inSandbox(url) : this.onThisMachine();
  }

  override getTools(): Tool[] {
    return codeTools(this.shell, () => {
      if (!this.runners) throw new Error('The code plugin is not running: it did not start, or its agent has ended.');
      return this.runners;
    });
  }

  override async dispose(): Promise<void> {
    const { runners } = this;
    this.runners = undefined;
    await Promise.all([runners?.shell.dispose?.(), runners?.python.dispose?.()]);
  }

  private onThisMachine(): Runners {
    const { settings } = this;
    const workplace = inside(this.agent.workplace);
    const workdir = realPath(path.resolve(workplace.cwd, expandHome(settings.workdir ?? '.')));
    if (!fs.statSync(workdir, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Error(`The working folder ${workdir} is not a directory. Create it, or change "workdir".`);
    }
    this.environmentSection = environmentSection(settings, workdir, 'local', LOCAL_SHELL);
    return {
      shell: new Shell(workplace, settings, workdir),
      python: new Jupyter(workplace, settings, workdir),
      editor: new Editor(workplace, settings, workdir),
    };
  }

  private async inSandbox(url: string): Promise<Runners> {
    const { settings } = this;
    const sandbox = { client: new SandboxClient(url), workplace: this.agent.workplace, settings };
    if (!settings.ignoreSandboxCheck) await sandbox.client.check();
    this.environmentSection = environmentSection(settings, settings.workdir ?? SANDBOX_HOME, 'sandbox', 'Bash');
    return {
      shell: new SandboxShell(sandbox),
      python: new SandboxJupyter(sandbox),
      editor: new SandboxEditor(sandbox),
    };
  }
}

export function codePluginBuilder(options?: CodeOptions): CodePlugin {
  return new CodePlugin(options);
}
