import type { Problem } from '../../src/config/problem';
import type { Attachment } from '../../src/org/mail';
import type { ChatView, Question } from '../../src/vscode/chat/chat-view';
import type { Address, Update } from '../../src/vscode/chat/protocol';
import { historyOf, withRecords, type History } from '../shared/history';
import { Store } from '../shared/store';

export interface PageState {
  address?: Address;
  available: boolean;
  view?: ChatView;
  history?: History;
  /** Counts snapshots: the list starts afresh with each. */
  snapshots: number;
  questions: Question[];
  problems: Problem[];
  selection?: Attachment;
  /** Why the last thing that the user did failed. */
  failure?: string;
  /** The prompt box takes the focus as soon as it is there. */
  focusWanted: boolean;
}

export const page = new Store<PageState>({
  available: true,
  snapshots: 0,
  questions: [],
  problems: [],
  focusWanted: false,
});

export function setPage(fields: Partial<PageState>): void {
  page.update((state) => ({ ...state, ...fields }));
}

export function reduce(state: PageState, update: Exclude<Update, { kind: 'attach' }>): PageState {
  switch (update.kind) {
    case 'show': {
      const { address, available } = update;
      const { snapshots, selection } = state;
      return {
        address,
        available,
        snapshots,
        selection,
        questions: [],
        problems: [],
        focusWanted: document.hasFocus(),
      };
    }
    case 'view':
      return { ...state, view: update.view };
    case 'questions': {
      const kept = state.questions.filter(({ id }) => !update.removed.includes(id));
      return { ...state, questions: [...kept, ...update.added] };
    }
    case 'problems':
      return { ...state, problems: update.problems };
    case 'transcript': {
      const { message } = update;
      return message.kind === 'snapshot'
        ? { ...state, history: historyOf(message.page), snapshots: state.snapshots + 1 }
        : { ...state, history: state.history && withRecords(state.history, message.records) };
    }
    case 'selection':
      return { ...state, selection: update.selection };
    case 'focus':
      return { ...state, focusWanted: true };
  }
}
