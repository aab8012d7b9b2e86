import { RequestError } from '@agentclientprotocol/sdk';
import { UNKNOWN_COMMAND, type Action, type Decision, type PermissionQuestion } from '../../permissions/action';
import type { BackendContext } from '../contract';

/** Asks the permission gate for one agent, and remembers what it approved until the agent does it. */
export class Consent {
  private approved: string[] = [];
  private questions = new AbortController();

  constructor(private readonly context: BackendContext) {}

  get withdrawn(): boolean {
    return this.questions.signal.aborted;
  }

  beginTurn(): void {
    this.approved = [];
    if (this.withdrawn) this.questions = new AbortController();
  }

  /** Withdraws the open questions, and answers no more until the next turn. */
  withdraw(): void {
    this.questions.abort();
  }

  /** Asks about something that the agent proposes. Undefined if the question was withdrawn. */
  async propose(question: PermissionQuestion, request: AbortSignal): Promise<Decision | undefined> {
    const decision = await this.ask(question, request);
    if (decision?.allowed) this.approved.push(...keysOf(asApproved(question)));
    return decision;
  }

  /** Rejects unless Cadre may do this for the agent. `proposed` is how the agent would have proposed it. */
  async require(question: PermissionQuestion, request: AbortSignal, proposed = question.action): Promise<void> {
    if (!this.withdrawn && this.redeem(proposed)) return;
    const decision = await this.ask(question, request);
    if (!decision) throw RequestError.requestCancelled();
    if (!decision.allowed) throw RequestError.internalError(undefined, `permission denied. ${decision.reason}`);
  }

  private redeem(action: Action): boolean {
    const [key] = keysOf(action);
    const index = key === undefined ? -1 : this.approved.indexOf(key);
    if (index >= 0) this.approved.splice(index, 1);
    return index >= 0;
  }

  private async ask(question: PermissionQuestion, request: AbortSignal): Promise<Decision | undefined> {
    const signal = AbortSignal.any([request, this.questions.signal]);
    const withdrawn = () => signal.aborted;
    if (withdrawn()) return undefined;
    try {
      const decision = await this.context.askPermission(question, signal);
      return withdrawn() ? undefined : decision;
    } catch (error) {
      if (withdrawn()) return undefined;
      throw error;
    }
  }
}

/** Whoever allowed an unknown command saw its title, and so allowed a command that is exactly that title. */
function asApproved({ title, action }: PermissionQuestion): Action {
  return action.kind === 'command' && action.command === UNKNOWN_COMMAND ? { ...action, command: title } : action;
}

/** One key for each thing that approving the action lets the agent have Cadre do. */
function keysOf(action: Action): string[] {
  switch (action.kind) {
    case 'command':
      return [JSON.stringify(['run', action.command, action.cwd])];
    case 'edit':
      return action.paths.flatMap((file) => [`write ${file}`, `read ${file}`]);
    case 'read':
      return action.paths.map((file) => `read ${file}`);
    default:
      return [];
  }
}
