import fs from 'node:fs/promises';
import path from 'node:path';
import { PRIVATE_DIR, PRIVATE_FILE } from '../../store/layout';
import { redact } from '../../system/redact';
import { AgentPlugin, type LLMRequest, type LLMResponse } from '../plugin';

/** Writes each request and reply to `<baseDir>/<conversation>/loop-<n>/`, with secrets redacted. */
export class SnapshotPlugin extends AgentPlugin {
  readonly name = 'snapshot';
  private loop: number | undefined;

  /** `baseDir` is relative to the agent's folder. */
  constructor(private readonly options: { baseDir: string }) {
    super();
  }

  override async onLLMRequest(id: string, payload: LLMRequest): Promise<void> {
    this.loop = (this.loop ?? (await this.lastLoop(id))) + 1;
    await this.write(id, 'request.json', payload);
  }

  override async onLLMResponse(id: string, payload: LLMResponse): Promise<void> {
    await this.write(id, 'response.json', payload);
  }

  private folderOf(id: string): string {
    return path.resolve(this.agent.workplace.cwd, this.options.baseDir, id);
  }

  /** A conversation that is loaded again goes on counting. */
  private async lastLoop(id: string): Promise<number> {
    await fs.mkdir(this.folderOf(id), PRIVATE_DIR);
    const names = await fs.readdir(this.folderOf(id));
    return names.reduce((last, name) => Math.max(last, Number(/^loop-(\d+)$/.exec(name)?.[1] ?? 0)), 0);
  }

  private async write(id: string, name: string, payload: unknown): Promise<void> {
    const folder = path.join(this.folderOf(id), `loop-${this.loop ?? 0}`);
    await fs.mkdir(folder, PRIVATE_DIR);
    await fs.writeFile(path.join(folder, name), JSON.stringify(payload, hidden, 2), { mode: PRIVATE_FILE });
  }
}

/** Value by value, so that the file stays JSON. A key such as `password` is enough to hide its value. */
function hidden(key: string, value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const probe = `"${key}": "x"`;
  return redact(probe) === probe ? redact(value) : '[redacted]';
}
