import { randomBytes } from 'node:crypto';
import { Refusal } from '../operations/refusal';
import type { Ledger } from '../store/journal';
import type { Disposable } from '../system/disposable';
import { Emitter } from '../system/emitter';
import type { Decision, Grant, PermissionQuestion, PermissionRequest } from './action';
import { checkAnswers, type Answers } from './form';
import type { GrantEvent } from './grants';
import { describeGrant, judge, strictest, type Place, type Policy, type Verdict } from './verdict';

export interface Asker {
  key: number;
  place: Place;
  /** Its own policy and each of its ancestors', as they are now. */
  policies(): Omit<Policy, 'grants'>[];
}

export type Ruling = Decision & {
  by: 'person' | 'rule' | 'withdrawn';
  personsWords?: string;
  /** Which person, where that is known. */
  who?: string;
};
export type Answer = 'once' | 'always' | 'deny';
export type InboxChange =
  { kind: 'request'; request: PermissionRequest } | { kind: 'answered'; id: string; ruling: Ruling };

interface Waiting {
  request: PermissionRequest;
  asker: Asker;
  grants: Grant[];
  settle(ruling: Ruling): void;
}

export const NOBODY_TO_ASK = 'It needs a person, and there is nobody to ask.';

const WITHDRAWN: Ruling = { allowed: false, by: 'withdrawn', reason: 'The request was withdrawn.' };

/** Every action that Cadre is asked about is settled here: by a rule, or by a person through the inbox. */
export class Gate {
  readonly onChange = new Emitter<InboxChange>();
  private readonly waiting = new Map<string, Waiting>();
  private attendants = 0;

  constructor(private readonly ledger: Ledger<{ grants: Grant[] }, GrantEvent>) {}

  get requests(): PermissionRequest[] {
    return [...this.waiting.values()].map(({ request }) => request);
  }

  get grants(): Grant[] {
    return this.ledger.state.grants;
  }

  /** The hosts that a person has allowed for good. */
  get grantedHosts(): string[] {
    return this.grants.flatMap((grant) => (grant.kind === 'host' ? grant.name : []));
  }

  /** Says that a person is there to answer. With nobody, what would be asked is denied. */
  attend(): Disposable {
    this.attendants++;
    return {
      dispose: () => {
        this.attendants--;
        this.reconsider();
      },
    };
  }

  decide(asker: Asker, question: PermissionQuestion, signal: AbortSignal): Promise<Ruling> {
    if (signal.aborted) return Promise.resolve(WITHDRAWN);
    const verdict = this.verdict(asker, question);
    if (verdict.kind !== 'ask') return Promise.resolve(rulingOf(verdict));

    const id = randomBytes(4).toString('hex');
    const always = verdict.grants.map(describeGrant).join(', ') || undefined;
    const request = { ...question, id, agent: asker.key, at: Date.now(), reason: verdict.reason, always };
    return new Promise((resolve) => {
      const withdraw = (): void => settle(WITHDRAWN);
      const settle = (ruling: Ruling): void => {
        if (!this.waiting.delete(id)) return;
        signal.removeEventListener('abort', withdraw);
        // Only the agent that asked gets the answers.
        this.onChange.emit({
          kind: 'answered',
          id,
          ruling: { ...ruling, ...('answers' in ruling && { answers: {} }) },
        });
        resolve(ruling);
      };
      signal.addEventListener('abort', withdraw);
      this.waiting.set(id, { request, asker, grants: verdict.grants, settle });
      this.onChange.emit({ kind: 'request', request });
    });
  }

  async answer(id: string, answer: Answer, words?: string, who?: string, given: Answers = {}): Promise<void> {
    // A deny rule saved while the request waited beats this answer.
    this.reconsider();
    const waiting = this.waiting.get(id);
    if (!waiting) throw new Refusal(`Request ${id} is not waiting: it was answered or withdrawn.`);
    if (answer === 'deny') {
      const personsWords = words?.trim() || undefined;
      waiting.settle({
        allowed: false,
        by: 'person',
        reason: personsWords ?? 'The user denied it.',
        personsWords,
        ...(who && { who }),
      });
      return;
    }
    if (answer === 'always' && waiting.grants.length === 0) {
      throw new Refusal(`"${waiting.request.title}" can be allowed only once.`);
    }
    const { action } = waiting.request;
    const answers = action.kind === 'question' ? checkAnswers(action.fields, given) : undefined;
    waiting.settle({ allowed: true, by: 'person', ...(answers && { answers }), ...(who && { who }) });
    if (answer === 'once') return;
    await this.ledger.record({ kind: 'granted', grants: waiting.grants });
    this.reconsider();
  }

  revoke(grants: Grant[]): Promise<void> {
    return this.ledger.record({ kind: 'revoked', grants });
  }

  /** Settles the waiting requests that a rule now covers, or that nobody is left to answer. */
  reconsider(): void {
    for (const waiting of [...this.waiting.values()]) {
      const verdict = this.verdict(waiting.asker, waiting.request);
      if (verdict.kind !== 'ask') waiting.settle(rulingOf(verdict));
    }
  }

  private verdict(asker: Asker, { action }: PermissionQuestion): Verdict {
    const policies = asker.policies().map((policy) => ({ ...policy, grants: this.grants }));
    const verdict = strictest(policies.map((policy) => judge(policy, action, asker.place)));
    if (verdict.kind !== 'ask' || this.attendants > 0) return verdict;
    if (action.kind === 'question') return { kind: 'deny', reason: NOBODY_TO_ASK };

    const ways = ['run it in a terminal or with the folder open in VS Code, and answer'];
    if (action.kind === 'host') ways.unshift(`add ${action.name} to sandbox.allowedHosts`);
    else if (
      policies.every((policy) => judge({ ...policy, default: 'auto-approve' }, action, asker.place).kind === 'allow')
    )
      ways.unshift('pass --permission auto-approve (or set permissions.default)');
    if (verdict.allowRules.length > 0)
      ways.unshift(`add ${verdict.allowRules.map((rule) => JSON.stringify(rule)).join(', ')} to permissions.allow`);
    return {
      kind: 'deny',
      reason: `${NOBODY_TO_ASK} To allow it, ${ways.join(', or ')}.`,
    };
  }
}

function rulingOf(verdict: Exclude<Verdict, { kind: 'ask' }>): Ruling {
  return verdict.kind === 'allow'
    ? { allowed: true, by: 'rule' }
    : { allowed: false, by: 'rule', reason: verdict.reason };
}
