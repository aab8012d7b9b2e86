import type { Attachment } from '../../src/chat/mail';
import type { Problem } from '../../src/config/problem';
import type { ChatView } from '../../src/vscode/chat/chat-view';
import type { ChatGoal } from '../../src/vscode/chat/goal-feed';
import type { Address, Update } from '../../src/vscode/chat/protocol';
import type { Question } from '../../src/vscode/chat/questions';
import { historyOf, withRecords, type History } from '../shared/history';
import { withQuestions } from '../shared/request/questions';
import { Store } from '../shared/store';
import type { Excerpt } from './excerpt';

/** The entry that the search is on. */
export interface Found {
  n: number;
  query: string;
}

export interface PageState {
  address?: Address;
  available: boolean;
  view?: ChatView;
  goal?: ChatGoal;
  history?: History;
  /** Shown in place of `history`, which is still kept up to date. */
  excerpt?: Excerpt;
  /** The list starts afresh whenever this grows: at the entry `opensAt`, or else at its end. */
  openings: number;
  opensAt?: number;
  /** How often the search has been asked for since it was last closed. */
  searches: number;
  found?: Found;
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
  openings: 0,
  searches: 0,
  questions: [],
  problems: [],
  focusWanted: false,
});

export function setPage(fields: Partial<PageState>): void {
  page.update((state) => ({ ...state, ...fields }));
}

export function openSearch(): void {
  page.update((state) => reduce(state, { kind: 'search' }));
}

export function atEnd(state: PageState): PageState {
  return { ...state, excerpt: undefined, opensAt: undefined, openings: state.openings + 1 };
}

export function reduce(state: PageState, update: Exclude<Update, { kind: 'draft' }>): PageState {
  switch (update.kind) {
    case 'show': {
      const { address, available } = update;
      const { openings, selection } = state;
      return {
        address,
        available,
        openings,
        searches: 0,
        selection,
        questions: [],
        problems: [],
        focusWanted: document.hasFocus(),
      };
    }
    case 'view':
      return { ...state, view: update.view };
    case 'goal':
      return { ...state, goal: update.goal };
    case 'questions':
      return { ...state, questions: withQuestions(state.questions, update) };
    case 'problems':
      return { ...state, problems: update.problems };
    case 'transcript': {
      const { message } = update;
      return message.kind === 'snapshot'
        ? atEnd({ ...state, history: historyOf(message.page) })
        : { ...state, history: state.history && withRecords(state.history, message.records) };
    }
    case 'selection':
      return { ...state, selection: update.selection };
    case 'search':
      return { ...state, searches: state.searches + 1, focusWanted: false };
    case 'focus':
      return { ...state, focusWanted: true };
  }
}
