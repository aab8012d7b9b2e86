import { localWorkplace } from '../../../src/builtin/local-workplace';
import { CodePlugin } from '../../../src/builtin/plugins/code/plugin';
import type { ToolResult } from '../../../src/builtin/tool';
import type { Workplace } from '../../../src/builtin/workplace';
import type { CodeOptions } from '../../../src/config/code';
import type { PermissionQuestion } from '../../../src/permissions/action';
import { judge, type Policy } from '../../../src/permissions/verdict';
import { realPath } from '../../../src/system/paths';
import type { AgentTerminal } from '../../../src/system/terminal/agent-terminal';
import { scratchDir } from '../../support/scratch';

interface Setup {
  options?: CodeOptions;
  policy?: Partial<Policy>;
  /** Answers what the policy leaves open. Default: no. */
  person?: (question: PermissionQuestion) => boolean | Promise<boolean>;
  workplace?: Partial<Pick<Workplace, 'env' | 'files'>>;
}

const open: (() => Promise<void>)[] = [];

export async function closeRigs() {
  await Promise.all(open.splice(0).map((close) => close()));
}

/** The code plugin in a scratch folder, behind the real permission rules. */
export async function codeRig({ options, policy, person, workplace: { env, files } = {} }: Setup = {}) {
  const cwd = scratchDir();
  const local = localWorkplace({ cwd, env: { AIO_SANDBOX_URL: '', ...env } });
  const questions: PermissionQuestion[] = [];
  const workplace: Workplace = {
    ...local,
    files: files ?? local.files,
    async askPermission(question) {
      questions.push(question);
      const rules: Policy = { default: 'auto-approve', allow: [], deny: [], grants: [], ...policy };
      const verdict = judge(rules, question.action, { folder: cwd, workdir: cwd, resolve: realPath });
      if (verdict.kind === 'allow' || (verdict.kind === 'ask' && (await person?.(question)))) return { allowed: true };
      return { allowed: false, reason: verdict.reason };
    },
  };
  const plugin = new CodePlugin(options);
  plugin.setAgent({ workplace });
  open.push(() => plugin.dispose().finally(() => local.dispose()));
  await plugin.initialize();

  async function call(name: string, input: object, signal = new AbortController().signal) {
    const tool = plugin.getTools().find((each) => each.name === name);
    let card = '';
    const context = { callId: 'call', signal, output: (text: string) => void (card += text) };
    const result = (await tool.execute(tool.parameters.parse(input), context)) as ToolResult;
    return { ...result, card };
  }

  return {
    cwd,
    plugin,
    questions,
    terminal: local.terminal as AgentTerminal,
    call,
    bash: (command: string, timeout?: number) => call('execute_bash', { command, timeout }),
    python: (code: string, timeout?: number) => call('JupyterCI', { code, timeout }),
    edit: (command: string, path: string, rest = {}) => call('str_replace_editor', { command, path, ...rest }),
  };
}
