import type { AgentView } from '../../agents/view';
import type { PermissionRequest } from '../../permissions/action';
import { isInside } from '../../system/paths';
import { titleOf } from '../wording';
import { superiorsOf, type Agents, type Member } from './chat-view';

export interface Question extends PermissionRequest {
  asker: Member & Pick<AgentView, 'backendLabel' | 'workdir'>;
  /** The asker's copy of the project, if it works in a worktree. Its card gives paths from there. */
  worktree?: string;
}

export interface QuestionsUpdate {
  kind: 'questions';
  added: Question[];
  removed: string[];
}

/** What this agent and those under it are asking. */
export function questionsFor(agents: Agents, requests: Iterable<PermissionRequest>, key: number): Question[] {
  return [...requests].flatMap((request) => {
    const asker = agents.get(request.agent);
    const isOwn = asker && [...superiorsOf(agents, asker), asker].some((agent) => agent.key === key);
    return isOwn ? questionOf(agents, request, asker, titleOf(asker)) : [];
  });
}

export function questionOf(agents: Agents, request: PermissionRequest, asker: AgentView, title: string): Question {
  const { key, backendLabel, workdir } = asker;
  const author = [...superiorsOf(agents, asker), asker].findLast(
    (agent) => agent.change !== undefined && isInside(agent.workdir, workdir),
  );
  return { ...request, asker: { key, title, backendLabel, workdir }, ...(author && { worktree: author.workdir }) };
}

/** Tells a page of each question once, since one may hold a long diff. */
export class QuestionFeed {
  private sent = new Set<string>();

  constructor(private readonly post: (update: QuestionsUpdate) => void) {}

  offer(questions: Question[]): void {
    const open = new Set(questions.map(({ id }) => id));
    const added = questions.filter(({ id }) => !this.sent.has(id));
    const removed = [...this.sent].filter((id) => !open.has(id));
    if (added.length + removed.length > 0) this.post({ kind: 'questions', added, removed });
    this.sent = open;
  }
}
