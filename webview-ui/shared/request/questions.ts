import type { Question, QuestionsUpdate } from '../../../src/vscode/chat/questions';

export function withQuestions(questions: Question[], { added, removed }: QuestionsUpdate): Question[] {
  return [...questions.filter(({ id }) => !removed.includes(id)), ...added];
}
