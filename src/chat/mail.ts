export type Sender =
  | { kind: 'user' }
  | { kind: 'agent'; key: number; name: string }
  /** Cadre itself. */
  | { kind: 'cadre'; name: 'Cadre' }
  /** A team run, which gives its members tasks and reports to whoever started it. `name` is the team's. */
  | { kind: 'run'; id: string; name: string };

/** A file that the user points at. With `text` it is a selection, and the lines (from 1) say where it is. */
export interface Attachment {
  path: string;
  startLine?: number;
  endLine?: number;
  text?: string;
}

export interface Mail {
  id: string;
  from: Sender;
  /** An `event` was scheduled by its sender. */
  purpose: 'task' | 'message' | 'report' | 'event';
  text: string;
  attachments?: Attachment[];
  /** The asker's thread that it began or follows from. */
  thread?: string;
  /** It asks for no new answer, as the reason for a denial does not, so a reply to it adds to the answer before. */
  isAside?: boolean;
  /** It is never stored, and whoever sent it waits for the answer. */
  isAssigned?: boolean;
}

export interface Envelope {
  mail: Mail;
  /** `taken`: a turn took it up, so it is in the chat. `delivered`: it has reached the agent at least once. */
  stage: 'waiting' | 'taken' | 'delivered';
}

export const CADRE: Sender = { kind: 'cadre', name: 'Cadre' };

/** Whether it is the task that a team's run has given to a member, or Cadre to a reviewer or a judge. */
export function isAssignment({ from, purpose, isAssigned = from.kind === 'run' }: Mail): boolean {
  return isAssigned && purpose === 'task';
}
