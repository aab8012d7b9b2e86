import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Backend } from '../backends/contract';
import { backendFrom, backendsOf } from '../backends/registry';
import type { CommandServices } from '../changes/services';
import type { LiveSettings } from '../config/live-settings';
import { sandboxSettingsOf } from '../config/settings';
import { withoutSlackTokens } from '../config/slack';
import { withoutTokens } from '../config/tokens';
import { agentOperations } from '../controller/catalogue';
import { cliOf, withCadreCommand } from '../controller/command-shim';
import type { Host } from '../controller/host';
import { latestClaim, succeed } from '../controller/ownership';
import { knock } from '../controller/socket/handshake';
import { Refusal } from '../operations/refusal';
import type { PortableBackend } from '../remote/protocol';
import { Sandboxes } from '../sandbox/sandboxes';
import { readIfPresent } from '../store/files';
import { PRIVATE_FILE } from '../store/layout';
import type { Environment, Processes } from '../system/child';
import { systemClock } from '../system/clock';
import { messageOf } from '../system/errors';
import { createProcesses } from '../system/guard/client';
import { endLeftovers } from '../system/guard/leftovers';
import { realPath } from '../system/paths';
import { redact } from '../system/redact';
import { AgentSocket } from './agent-socket';

/** What a runner has of its own: a state folder, settings, processes, sandboxes and backends. */
export class Machine implements CommandServices {
  readonly processes: Processes;
  readonly clock = systemClock;
  readonly sandboxes: Sandboxes;
  readonly cli: string;
  /** Read here, so that no job waits for them to load. */
  readonly operations = agentOperations;
  private env: Promise<Environment> | undefined;

  /** Takes the first of `runners/1`, `runners/2` and so on that no live runner has, with the projects and the id that are kept there. */
  static async open(host: Host, settings: LiveSettings): Promise<Machine> {
    const socket = await AgentSocket.listen(host);
    for (let number = 1; ; number++) {
      const stateDir = path.join(realPath(host.home), 'runners', String(number));
      const claim = await latestClaim(stateDir);
      const answer = claim.address && (await knock(claim.address, { speak: 'mcp' }, AbortSignal.timeout(2000)));
      if ((answer && answer.kind !== 'absent') || !(await succeed(stateDir, claim, socket.address))) continue;
      await endLeftovers(stateDir);
      const file = path.join(stateDir, 'id');
      const id = (await readIfPresent(file)).toString() || randomBytes(6).toString('hex');
      await fs.writeFile(file, id, { mode: PRIVATE_FILE });
      return new Machine(id, stateDir, host, settings, socket);
    }
  }

  private constructor(
    readonly id: string,
    readonly stateDir: string,
    readonly host: Host,
    readonly settings: LiveSettings,
    readonly socket: AgentSocket,
  ) {
    this.cli = cliOf(host);
    this.processes = createProcesses(path.join(host.installation, 'dist', 'guard.js'), stateDir);
    this.sandboxes = new Sandboxes({
      processes: this.processes,
      home: host.home,
      environment: () => this.environment(),
      settings: () => sandboxSettingsOf(settings.current),
      grantedHosts: () => [],
      trustedFolder: () => undefined,
    });
  }

  /** For agents and commands. */
  environment(): Promise<Environment> {
    return (this.env ??= this.host
      .environment(this.processes)
      .then((env) =>
        withCadreCommand(withoutTokens(withoutSlackTokens(env), this.settings.current), this.stateDir, this.cli),
      ));
  }

  onError(error: unknown): void {
    this.host.log(redact(messageOf(error)));
  }

  /** The names of the backends that are installed here. */
  async backends(): Promise<string[]> {
    const where = { cwd: this.stateDir, env: await this.environment() };
    const found = [...backendsOf(this.settings.current)].map(async ([name, backend]) => {
      const detection = backend.typesInto ? undefined : await backend.detect(where);
      return detection?.available && detection.installed ? name : [];
    });
    return (await Promise.all(found)).flat();
  }

  backendFor({ name, definition: sent, isPlaced }: PortableBackend): Backend {
    const settings = this.settings.current;
    const definition = sent ?? (Object.hasOwn(settings.backends, name) ? settings.backends[name] : undefined);
    const backend = definition
      ? backendFrom(name, { ...definition, ...(isPlaced && 'cwd' in definition && { cwd: '.' }) }, settings)
      : backendsOf(settings).get(name);
    if (!backend) throw new Refusal(`It has no backend "${name}".`);
    return backend;
  }

  async close(): Promise<void> {
    await Promise.all([this.socket.close(), this.processes.dispose()]);
  }
}
