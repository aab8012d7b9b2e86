import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { consult, isOwnDoing, type PermissionFunction } from '../permissions/approver';
import { agentFiles } from '../system/agent-files';
import type { Environment } from '../system/child';
import { createProcesses } from '../system/guard/client';
import { installationRoot } from '../system/installation';
import { plainEnvironment } from '../system/shell-env';
import { AgentTerminal } from '../system/terminal/agent-terminal';
import type { Workplace } from './workplace';

export interface LocalOptions {
  /** Default: the current directory. */
  cwd?: string;
  /** Laid over this process's environment. */
  env?: Environment;
  /** Default: `auto-approve`. There is nobody to `ask`, so that denies. */
  permission?: 'auto-approve' | 'reject' | 'ask' | PermissionFunction;
  /** Offer the MCP servers that `cwd` defines. A permission function still decides whether each starts. */
  trustsFolder?: boolean;
}

export interface LocalWorkplace extends Workplace {
  /** Ends every process that was started here, and removes `stateDir`. */
  dispose(): Promise<void>;
}

/** A workplace for an agent that a program runs by itself, with no controller, editor or rules. */
export function localWorkplace(options: LocalOptions = {}): LocalWorkplace {
  const { cwd = '.', env, permission = 'auto-approve', trustsFolder = false } = options;
  const processes = createProcesses(path.join(installationRoot(), 'dist', 'guard.js'));
  const stateDir = path.join(os.tmpdir(), `cadre-${randomUUID()}`);
  return {
    cwd: path.resolve(cwd),
    // There are no settings here. A program that chooses the desktop operator has thereby enabled it.
    workspace: {
      folder: path.resolve(cwd),
      trusted: () => trustsFolder,
      grants: () => [],
      computer: () => ({ enabled: true }),
    },
    env: { ...plainEnvironment(process.env), ...env },
    stateDir,
    files: agentFiles(undefined),
    terminal: new AgentTerminal(processes),
    spawn: (launch) => processes.spawn(launch),
    async askPermission(question, signal) {
      if (isOwnDoing(question, 'read', cwd)) return { allowed: true };
      if (permission === 'auto-approve') {
        const consent = question.action.kind === 'tool' && question.action.needsConsent;
        if (consent) return { allowed: false, reason: `${consent} Only a permission function can allow that.` };
        const escapes =
          question.action.kind === 'edit' && question.toolKind === undefined && !isOwnDoing(question, 'edit', cwd);
        return escapes
          ? { allowed: false, reason: `It is outside ${path.resolve(cwd)}. Only a permission function can allow that.` }
          : { allowed: true };
      }
      if (typeof permission === 'function') return consult(permission, question, signal);
      return {
        allowed: false,
        reason: `"permission" is "${permission}". Pass "auto-approve" or a function to allow it.`,
      };
    },
    async dispose() {
      await processes.dispose();
      await fs.rm(stateDir, { recursive: true, force: true });
    },
  };
}
