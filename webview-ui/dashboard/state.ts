import type { Question } from '../../src/vscode/chat/questions';
import type { Board, Card, DashboardAddress, Update } from '../../src/vscode/dashboard/protocol';
import type { Remembered } from '../shared/channel';
import { historyOf, withRecords, type History } from '../shared/history';
import { withQuestions } from '../shared/request/questions';

/** The focus pane shows only the end of a transcript. The chat has the rest. */
const KEPT_ROWS = 60;

export type Cards = ReadonlyMap<number, Card>;

/** Where the user is, by agents' keys. It outlasts a reload. */
export interface Viewpoint {
  selected?: number;
  /** Only this agent and those under it have cards. */
  scope?: number;
}

export interface PageState extends Viewpoint, Omit<Board, 'overview'>, Partial<Pick<Board, 'overview'>> {
  address?: DashboardAddress;
  /** Absent for a folder that is not open. */
  workdir?: string;
  cards: Cards;
  questions: Question[];
  output?: { agent: number; history: History };
  failure?: string;
  helpShown?: boolean;
}

const EMPTY: PageState = {
  cards: new Map(),
  questions: [],
  needs: {},
  problems: [],
  runs: [],
  news: { latest: [], total: 0 },
};

export function initialState(kept: Remembered): PageState {
  const [selected, scope] = [kept.selected, kept.scope].map((key) => (typeof key === 'number' ? key : undefined));
  return { ...EMPTY, selected, scope };
}

export function reduce(state: PageState, update: Update): PageState {
  switch (update.kind) {
    case 'show': {
      const { address, workdir } = update;
      const { selected, scope }: Viewpoint = state.address && state.address.folder !== address.folder ? {} : state;
      return { ...EMPTY, address, workdir, selected, scope };
    }
    case 'board':
      return { ...state, ...update.parts };
    case 'cards': {
      const cards = new Map([...state.cards, ...update.changed.map((card) => [card.key, card] as const)]);
      for (const key of update.removed) cards.delete(key);
      return { ...state, cards };
    }
    case 'questions':
      return { ...state, questions: withQuestions(state.questions, update) };
    case 'transcript': {
      const { agent, message } = update;
      const before = state.output?.agent === agent ? state.output.history : undefined;
      const history =
        message.kind === 'snapshot' ? historyOf(message.page) : before && withRecords(before, message.records);
      return history
        ? { ...state, output: { agent, history: { ...history, rows: history.rows.slice(-KEPT_ROWS) } } }
        : state;
    }
  }
}
