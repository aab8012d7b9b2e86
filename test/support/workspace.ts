import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { dump } from 'js-yaml';
import { scratchDir } from './scratch';
import { until } from './until';

/** What the scripted agent does. The first key names the step. */
export type Step =
  | { say: string }
  | { think: string }
  /** Any ACP session update, as it is. */
  | { update: object }
  /** `{n}` in the steps is the round, from 0. */
  | { repeat: number; steps: Step[] }
  /** One of Cadre's MCP tools. */
  | { call: string; args?: object }
  /** Asks, then runs it in Cadre's terminal. */
  | { run: string }
  | { read: string }
  /** Asks about any ACP tool call, and does nothing. */
  | { ask: object }
  /** Sends this ACP elicitation, and logs the response as `answered`. A signal named after its id completes it. */
  | { elicit: object; goesOn?: boolean }
  /** Asks with a diff, then writes through Cadre. */
  | { write: string; text: string }
  /** Starts a shell line in a process group of its own, and does not wait. */
  | { background: string }
  /** Holds the turn until `signal(name)`, or until it is cancelled. */
  | { waitFor: string }
  /** Writes this to stderr and exits with code 3. */
  | { crash: string }
  /** Answers the prompt with an error. */
  | { fail: string }
  | { tokens: [number, number] }
  /** The `_meta` of its response. */
  | { meta: object }
  /** Ends the turn with this stop reason. */
  | { end: string };

const SNAPSHOT = process.env.CADRE_TEST_AGENT_SNAPSHOT;
const SCRIPTED_AGENT = SNAPSHOT ? ['--snapshot-blob', SNAPSHOT] : [path.join(__dirname, 'scripted-agent.mjs')];

export type Workspace = ReturnType<typeof createWorkspace>;

/** A git repository, and a CADRE_HOME whose default backend `scripted` is the scripted agent. */
export function createWorkspace(settings = {}, name = 'project') {
  const root = scratchDir();
  const [folder, home, stage] = [name, 'cadre', 'stage'].map((part) => path.join(root, part));
  for (const dir of [folder, home, stage]) fs.mkdirSync(dir);
  const env = { PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`, HOME: root, CADRE_HOME: home };
  execFileSync('git', ['init', '-q', '-b', 'main'], { cwd: folder, env });
  const backend = { kind: 'acp', command: process.execPath, args: [...SCRIPTED_AGENT, stage] };
  const scripts = {};

  function replace(file: string, text: string) {
    fs.writeFileSync(`${file}.new`, text);
    fs.renameSync(`${file}.new`, file);
  }

  const workspace = {
    folder,
    home,
    stage,
    backend,
    /** A whole environment for the CLI. The editor needs only its CADRE_HOME. */
    env,
    /** Replaces the user's settings, but keeps the scripted backend. */
    configure({ backends = {}, ...rest }) {
      const all = {
        agent: { default: 'scripted' },
        landing: { isolation: 'none' },
        backends: { scripted: backend, ...backends },
        ...rest,
      };
      replace(path.join(home, 'config.yaml'), dump(all, { noRefs: true }));
    },
    /** Adds or replaces scripts, by the text in a prompt that triggers them. If nothing else shows in a turn, the agent says "Noted." */
    script: (more: Record<string, Step[]>) =>
      replace(path.join(stage, 'scripts.json'), JSON.stringify(Object.assign(scripts, more))),
    signal: (signal: string) => fs.writeFileSync(path.join(stage, `signal-${signal}`), ''),
    /** Agents that start from now on offer this too. */
    enable: (ability: 'steerable' | 'with-options' | 'speaks-http') => fs.writeFileSync(path.join(stage, ability), ''),
    /** Agents refuse to open a conversation until they are signed in. */
    signOut: () => fs.writeFileSync(path.join(stage, 'signed-out'), ''),
    write(file: string, text: string | Buffer) {
      fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
      fs.writeFileSync(path.join(folder, file), text);
    },
    /** Commits all that is in the folder, so that worktrees can be made from it. */
    commit() {
      const git = (...args: string[]) => execFileSync('git', args, { cwd: folder, env });
      git('config', 'user.name', 'Tester');
      git('config', 'user.email', 'tester@example.invalid');
      git('add', '.');
      git('commit', '-q', '--allow-empty', '-m', 'Add the files');
    },
    read: (file: string) => fs.readFileSync(path.join(folder, file), 'utf8'),
    has: (file: string) => fs.existsSync(path.join(folder, file)),
    /** What the agents saw and did: `{agent, pid}` with `opened`, `prompt`, `tool`, `waitsFor`, `background` or `mode`. */
    log(agent?: string) {
      const file = path.join(stage, 'log.jsonl');
      const lines = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
      return lines.map((line) => JSON.parse(line)).filter((event) => agent === undefined || event.agent === agent);
    },
    /** Without the briefing or recap that Cadre may have put first, which is the event's `preface`. */
    prompts: (agent: string): string[] => workspace.log(agent).flatMap((event) => event.prompt ?? []),
    tools: (agent: string) => workspace.log(agent).filter((event) => event.tool),
    waiting: (agent: string, signal: string) =>
      until(`${agent} to wait for ${signal}`, () => workspace.log(agent).find((event) => event.waitsFor === signal)),
  };
  workspace.configure(settings);
  workspace.script({});
  return workspace;
}
