import { setMaxListeners } from 'node:events';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { HostAbilities } from '../../backends/builtin/abilities';
import type { Backend, BackendContext } from '../../backends/contract';
import { readinessOf, type Inquiry, type Readiness } from '../../backends/readiness';
import type { LiveSettings } from '../../config/live-settings';
import type { SlackStatus } from '../../ea/slack/outbox';
import type { RunnerPool } from '../../remote/pool';
import { PRIVATE_DIR } from '../../store/layout';
import type { SecretStore } from '../../store/secrets';
import { unlessAborted } from '../../system/abort';
import { agentFiles } from '../../system/agent-files';
import type { Environment, Processes } from '../../system/child';
import { messageOf } from '../../system/errors';
import { redact } from '../../system/redact';
import { AgentTerminal } from '../../system/terminal/agent-terminal';
import type { SetupCheck, SetupReport, Subject } from './check';
import { settingsFiles, slackLink, verifyCommand } from './configuration';
import { mcpServers } from './mcp-servers';
import { browser, desktop, git, node, pty, python } from './programs';
import { sandbox } from './sandbox';

const LIMIT_SECONDS = 45;

export interface Surroundings {
  /** Absent in a window that has none open. */
  folder?: string;
  stateDir: string;
  settings: LiveSettings;
  backends: ReadonlyMap<string, Backend>;
  abilities: HostAbilities | undefined;
  secrets: SecretStore;
  processes: Processes;
  env: Environment;
  slack?: SlackStatus;
  runners?: RunnerPool;
}

/** Checks everything side by side. What is not done in time counts as missing. */
export async function survey(surroundings: Surroundings, ask: boolean, abandoned: AbortSignal): Promise<SetupReport> {
  const overdue = new AbortController();
  const timer = setTimeout(() => overdue.abort(), LIMIT_SECONDS * 1000);
  const signal = AbortSignal.any([abandoned, overdue.signal]);
  setMaxListeners(0, signal);
  try {
    const context = await contextFor(surroundings, signal);
    const inquiry = { settings: surroundings.settings.current, abilities: surroundings.abilities, context, ask };
    const checks = await Promise.all([
      ...agentsOf(surroundings, inquiry).map((subject) => check(subject, 'agents', signal)),
      ...(await partsOf(surroundings, inquiry)).map((subject) => check(subject, 'parts', signal)),
    ]);
    abandoned.throwIfAborted();
    const ready = checks.filter(({ state }) => state === 'ready');
    return { ready: ready.some(({ backend }) => backend) && ready.some(({ id }) => id === 'settings'), checks };
  } finally {
    clearTimeout(timer);
  }
}

function agentsOf({ backends }: Surroundings, inquiry: Inquiry): Subject[] {
  return [...backends].map(([name, backend]) => ({
    id: `agent:${name}`,
    name: Object.hasOwn(inquiry.settings.backends, name) ? name : backend.label,
    backend: name,
    look: () => readinessOf(name, backend, inquiry),
  }));
}

async function partsOf(surroundings: Surroundings, inquiry: Inquiry): Promise<Subject[]> {
  const { folder, slack, runners } = surroundings;
  return [
    {
      id: 'settings',
      name: 'Settings',
      look: () => settingsFiles(surroundings.settings, [...surroundings.backends.keys()]),
    },
    { id: 'git', name: 'Git', look: () => git(surroundings) },
    ...(folder ? [{ id: 'verify', name: 'Verification', look: () => verifyCommand(surroundings.settings) }] : []),
    { id: 'sandbox', name: 'Sandbox', look: () => sandbox(surroundings) },
    { id: 'pty', name: 'Terminals', look: pty },
    { id: 'node', name: 'Node.js for agents', look: () => node(inquiry) },
    { id: 'python', name: 'Python and Jupyter', look: () => python(inquiry) },
    { id: 'browser', name: 'Browser', look: () => browser(inquiry) },
    { id: 'desktop', name: 'Desktop (X11)', look: () => desktop(inquiry) },
    ...(slack ? [{ id: 'slack', name: 'Slack', look: () => slackLink(inquiry, slack, process.env) }] : []),
    ...(runners?.view ? (await import('./runners')).runnerChecks(runners, inquiry.ask, inquiry.context.signal) : []),
    ...(await mcpServers(inquiry)),
  ];
}

async function check(subject: Subject, group: SetupCheck['group'], signal: AbortSignal): Promise<SetupCheck> {
  const { id, name, backend } = subject;
  const failed = (detail: string): Readiness => ({
    state: 'missing',
    detail,
    fix: { text: 'See that it starts from a terminal, and check again.' },
  });
  const looking = Promise.resolve()
    .then(() => subject.look())
    .catch((error: unknown) => failed(messageOf(error)));
  const found = (await unlessAborted(looking, signal)) ?? failed(`It gave no answer in ${LIMIT_SECONDS} seconds.`);
  return { id, group, name, backend, ...found, detail: redact(found.detail) };
}

/** A context like an agent's, but with no token, no tools and no rights. */
async function contextFor(surroundings: Surroundings, signal: AbortSignal): Promise<BackendContext> {
  const { settings, processes, env } = surroundings;
  const stateDir = path.join(surroundings.stateDir, 'setup');
  await fs.mkdir(stateDir, PRIVATE_DIR);
  const folder = surroundings.folder ?? stateDir;
  return {
    cwd: folder,
    workspace: { folder, trusted: () => settings.trusted, grants: () => [], computer: () => settings.current.computer },
    env,
    stateDir,
    secrets: surroundings.secrets,
    systemPrompt: '',
    signal,
    files: agentFiles(undefined),
    terminal: new AgentTerminal(processes),
    spawn: (launch) => processes.spawn(launch),
    update: () => undefined,
    toolOutput: () => undefined,
    askPermission: () => Promise.resolve({ allowed: false, reason: 'This is only a check of the set-up.' }),
  };
}
