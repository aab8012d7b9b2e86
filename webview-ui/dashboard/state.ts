import type { Question } from '../../src/vscode/chat/chat-view';
import type { Board, Card, DashboardAddress, Update } from '../../src/vscode/dashboard/protocol';
import { historyOf, withRecords, type History } from '../shared/history';

/** The focus pane shows only the end of a transcript. The chat has the rest. */
const KEPT_ROWS = 60;

export type Cards = ReadonlyMap<number, Card>;

/** Where the user is, by agents' keys. It outlasts a reload. */
export interface Viewpoint {
  selected?: number;
  /** Only this agent and those under it have cards. */
  scope?: number;
}

export interface PageState extends Viewpoint, Omit<Board, 'standing'>, Partial<Pick<Board, 'standing'>> {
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

export function initialState(remembered: unknown): PageState {
  const kept = new Map<string, unknown>(typeof remembered === 'object' && remembered ? Object.entries(remembered) : []);
  const [selected, scope] = [kept.get('selected'), kept.get('scope')].map((key) =>
    typeof key === 'number' ? key : undefined,
  );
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
    case 'questions': {
      const kept = state.questions.filter(({ id }) => !update.removed.includes(id));
      return { ...state, questions: [...kept, ...update.added] };
    }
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
