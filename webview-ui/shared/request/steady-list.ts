import { useState, type DOMAttributes } from 'react';
import type { Question } from '../../../src/vscode/chat/questions';

interface SteadyList {
  /** Oldest first. `gone` marks a request that was answered elsewhere or withdrawn. */
  cards: { question: Question; gone: boolean }[];
  /** For the element around the cards. */
  pointerEvents: Pick<DOMAttributes<HTMLElement>, 'onPointerOver' | 'onPointerLeave'>;
  /** The person has answered this one here, and so expects its card to go. */
  release: (id: string) => void;
}

/** While the pointer is among the cards, one whose request ends keeps its room, so that no other slides under the pointer. */
export function useSteadyList(questions: Question[]): SteadyList {
  const [held, setHeld] = useState<Question[]>([]);
  const [released, setReleased] = useState<string[]>([]);
  const isOpen = (id: string) => questions.some((question) => question.id === id);
  const kept = held.filter(({ id }) => isOpen(id) || !released.includes(id));
  const shown = [...kept, ...questions.filter(({ id }) => !kept.some((question) => question.id === id))];
  return {
    cards: shown.map((question) => ({ question, gone: !isOpen(question.id) })),
    pointerEvents: {
      onPointerOver() {
        if (shown.length > kept.length) setHeld(shown);
      },
      onPointerLeave: () => setHeld([]),
    },
    // The cards are about to move anyway, so those that only kept their room go too.
    release(id) {
      setHeld(questions);
      setReleased([...released.filter(isOpen), id]);
    },
  };
}
