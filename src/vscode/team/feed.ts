import { Disposables, type Disposable } from '../../system/disposable';
import type { RunHead, RunMessage } from '../../teams/view';
import type { Folder } from '../folder';
import { needsOf } from '../needs';
import { titleOf } from '../wording';
import type { MemberNeed, Update } from './protocol';

/** Tells a page about one run: everything once, then only what changes. */
export class RunFeed implements Disposable {
  private readonly owned = new Disposables();
  private head: RunHead | undefined;
  private sentChats = '';
  private sentNeeds = '[]';

  constructor(
    readonly folder: Folder,
    private readonly run: string,
    private readonly post: (update: Update) => void,
  ) {
    this.owned.add(folder.client.subscribe('run', { id: run }, (message) => this.relay(message)));
    this.owned.add(folder.onDidChange(() => this.offerNeeds()));
    this.owned.add(folder.onDidChange(() => this.offerChats()));
    this.offerNeeds();
  }

  dispose(): void {
    this.owned.dispose();
  }

  /** A member that was dismissed has no chat to open, so the page is not given its key. */
  private relay(message: RunMessage): void {
    this.head = message.run;
    const chats = this.chats();
    this.sentChats = chats.join();
    const members = message.run.members.map((member, index) => ({ ...member, key: chats[index] }));
    this.post({ kind: 'run', message: { ...message, run: { ...message.run, members } } });
  }

  private chats(): (number | undefined)[] {
    return this.head?.members.map(({ key = -1 }) => this.folder.agents.get(key)?.key) ?? [];
  }

  private offerChats(): void {
    if (this.head && this.chats().join() !== this.sentChats)
      this.relay({ kind: 'changed', run: this.head, tasks: [], memory: false });
  }

  private offerNeeds(): void {
    const byMember = new Map<number, MemberNeed>();
    for (const { agent, summary } of needsOf({ all: [this.folder] })) {
      if (agent.run === this.run) byMember.set(agent.key, { key: agent.key, title: titleOf(agent), summary });
    }
    const needs = [...byMember.values()];
    const serialised = JSON.stringify(needs);
    if (serialised !== this.sentNeeds) this.post({ kind: 'needs', needs });
    this.sentNeeds = serialised;
  }
}
