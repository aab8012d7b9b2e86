export type Sender =
  | { kind: 'user' }
  | { kind: 'agent'; key: number; name: string }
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
  purpose: 'task' | 'message' | 'report';
  text: string;
  attachments?: Attachment[];
}
