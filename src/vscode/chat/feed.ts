import type { Disposable } from '../../system/disposable';
import type { Folder } from '../folder';
import { isEa } from '../wording';
import { chatView } from './chat-view';
import { GoalFeed } from './goal-feed';
import type { Update } from './protocol';
import { QuestionFeed, questionsFor } from './questions';

/** Tells a page about one agent: everything once, then only what changes. */
export class ChatFeed implements Disposable {
  private readonly changes: Disposable;
  private transcript: Disposable | undefined;
  private readonly sent = new Map<Update['kind'], string>();
  private readonly questions = new QuestionFeed((update) => this.post(update));
  private ea: number | undefined;
  private goal: GoalFeed | undefined;
  private isDisposed = false;

  constructor(
    readonly folder: Folder,
    private readonly key: number,
    private readonly post: (update: Update) => void,
    private readonly onDismissed: (ea: number | undefined) => void,
  ) {
    this.changes = folder.onDidChange(() => this.refresh());
  }

  refresh(): void {
    if (this.isDisposed) return;
    const { agents, requests, problems, client } = this.folder;
    const agent = agents.get(this.key);
    this.ea ??= agent?.ea;
    const blocking = problems.filter(({ severity, ea = this.ea }) => severity === 'error' && ea === this.ea);
    this.postIfChanged({ kind: 'problems', problems: blocking });
    if (!agent) {
      // A folder that has loaded holds at least its EA.
      if (agents.size > 0) this.onDismissed(this.ea);
      return;
    }

    this.postIfChanged({ kind: 'view', view: chatView(agents, agent) });

    if (isEa(agent)) this.goal ??= new GoalFeed(this.folder, this.key, () => this.refresh());
    this.postIfChanged({ kind: 'goal', goal: this.goal?.current });
    this.questions.offer(questionsFor(agents, requests.values(), this.key));

    this.transcript ??= client.subscribe('transcript', { agent: this.key }, (message) =>
      this.post({ kind: 'transcript', message }),
    );
  }

  dispose(): void {
    this.isDisposed = true;
    this.changes.dispose();
    this.transcript?.dispose();
  }

  private postIfChanged(update: Update): void {
    const serialised = JSON.stringify(update);
    if (serialised !== this.sent.get(update.kind)) this.post(update);
    this.sent.set(update.kind, serialised);
  }
}
