import { createHash } from 'node:crypto';
import path from 'node:path';
import { latestClaim, succeed } from '../../controller/ownership';
import { knock } from '../../controller/socket/handshake';
import { stateDirOf } from '../../store/layout';

const KNOCK_MS = 2000;

/**
 * Slack gives each event to any one of an app's connections, so two folders on one app would get each other's goals.
 * The app belongs to the folder that claimed it last, for as long as anyone holds that folder.
 */
export class AppClaim {
  private readonly dir: string;

  /** The bot's user id is the same for all of an app's tokens in one workspace. */
  constructor(
    private readonly home: string,
    private readonly folder: string,
    botUser: string,
  ) {
    this.dir = path.join(home, 'slack', createHash('sha256').update(botUser).digest('hex').slice(0, 16));
  }

  /** Resolves to the other folder, if one has the app. */
  async take(): Promise<string | undefined> {
    for (;;) {
      const { generation, address: owner } = await latestClaim(this.dir);
      if (owner === this.folder) return undefined;
      if (owner !== undefined && (await this.isHeld(owner))) return owner;
      if (await succeed(this.dir, { generation }, this.folder)) return undefined;
    }
  }

  async release(): Promise<void> {
    const { generation, address: owner } = await latestClaim(this.dir);
    if (owner === this.folder) await succeed(this.dir, { generation }, '');
  }

  private async isHeld(folder: string): Promise<boolean> {
    const { address } = await latestClaim(stateDirOf(this.home, folder));
    if (address === undefined) return false;
    const answer = await knock(address, { speak: 'calls' }, AbortSignal.timeout(KNOCK_MS));
    if (answer.kind === 'welcome') answer.socket.destroy();
    return answer.kind !== 'absent';
  }
}
