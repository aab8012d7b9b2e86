import { useLayoutEffect, useRef, type ReactNode } from 'react';
import type { Question } from '../../../src/vscode/chat/questions';
import { PermissionCard } from '../../shared/request/permission-card';
import { useSteadyList } from '../../shared/request/steady-list';
import { count } from '../../shared/wording/figures';
import { useChat } from '../chat-context';
import { AgentLink } from '../parts/links';
import { setPage } from '../state';

/** The oldest request rests on the prompt box and later ones stack on top, so that a new one moves none of the others. */
export function Requests({ questions }: { questions: Question[] }): ReactNode {
  const chat = useChat();
  const { cards, pointerEvents, release } = useSteadyList(questions);
  const box = useRef<HTMLDivElement>(null);
  const oldest = cards[0]?.question.id;
  // The box opens at its bottom, which would hide the start of a card that is taller than the box.
  useLayoutEffect(() => {
    const card = box.current?.querySelector<HTMLElement>('.request:last-child');
    if (card && box.current?.scrollTop === 0) box.current.scrollTop = box.current.clientHeight - card.offsetHeight;
  }, [oldest]);
  return (
    <>
      {cards.length > 1 && (
        <div className="dim small">
          {count(questions.length, 'request')} {questions.length === 1 ? 'is' : 'are'} waiting for you
        </div>
      )}
      <div ref={box} className="requests" {...pointerEvents}>
        <div>
          {cards.toReversed().map(({ question, gone }) => (
            <PermissionCard
              key={question.id}
              {...{ question, gone }}
              onOpenDiff={(diff) => chat.act('openDiff', { diff, applied: false })}
              onAnswer={async (reply) => {
                release(reply.id);
                const taken = await chat.attempt('answer', reply);
                if (taken) setPage({ focusWanted: true });
                return taken;
              }}
            >
              <AgentLink agent={question.asker} />
            </PermissionCard>
          ))}
        </div>
      </div>
    </>
  );
}
