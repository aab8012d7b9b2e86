import { settlesWithin } from '../../system/abort';

/** The first answer may wait for the user to unlock a keychain. */
const PATIENCE_MS = { first: 20_000, later: 2000 };

/**
 * The editor's secrets, which live in the window. When the connection to a remote window drops, its extension host goes on
 * and keeps the folder, but no question to that window is ever answered. The last known values then stand in.
 */
export class WindowSecrets {
  private readonly known = new Map<string, string | undefined>();
  private hasHeard = false;
  /** A question to the window is overdue. */
  isSilent = false;

  constructor(
    private readonly storage: { get(name: string): PromiseLike<string | undefined> },
    private readonly patienceMs = PATIENCE_MS,
  ) {}

  async get(name: string): Promise<string | undefined> {
    if (this.isSilent) return this.known.get(name);
    const asked = Promise.resolve(this.storage.get(name));
    const { first, later } = this.patienceMs;
    if (await settlesWithin(asked, this.hasHeard ? later : first)) this.learn({ [name]: (await asked) ?? null });
    else {
      this.isSilent = true;
      void Promise.allSettled([asked]).then(() => (this.isSilent = false));
    }
    return this.known.get(name);
  }

  /** Finds out whether the window still answers. */
  async isConnected(): Promise<boolean> {
    await this.get('connection');
    return !this.isSilent;
  }

  /** Also takes those of another window on the same folder, such as the one that has replaced this. */
  learn(secrets: Record<string, string | null>): void {
    this.hasHeard = true;
    for (const [name, value] of Object.entries(secrets)) this.known.set(name, value ?? undefined);
  }
}
