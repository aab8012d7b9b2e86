import type { Question } from '../../../src/vscode/chat/questions';

/** What a screen reader says when a request arrives. */
export function announcementOf(question: Question | undefined): string | undefined {
  if (!question) return undefined;
  return `${question.asker.title} is waiting for your ${question.action.kind === 'question' ? 'answer' : 'permission'}.`;
}
