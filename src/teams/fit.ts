import type { TeamAgent } from '../config/team';
import type { Chooser } from './ready-queue';

const STEM_LENGTH = 4;
const FILLER = new Set([
  'the',
  'and',
  'for',
  'you',
  'are',
  'that',
  'this',
  'with',
  'from',
  'your',
  'into',
  'all',
  'its',
]);

let segmenter: Intl.Segmenter | undefined;

/** Chinese and Japanese are split into words too. The segmenter is far slower than a pattern. */
function wordsOf(text: string): string[] {
  if (!/[^\s!-~]/.test(text)) return text.match(/\w+(?:['.]\w+)*/g) ?? [];
  segmenter ??= new Intl.Segmenter('en', { granularity: 'word' });
  return [...segmenter.segment(text)].filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment);
}

/** Crude stems, so that "reviews" meets "reviewer". */
function stemsOf(text: string): Set<string> {
  const words = wordsOf(text.slice(0, 2000).toLowerCase().replaceAll('_', ' '));
  return new Set(
    words.filter((word) => !FILLER.has(word) && !/^[a-z]{1,2}$/.test(word)).map((word) => word.slice(0, STEM_LENGTH)),
  );
}

/**
 * Chooses by the words that a task shares with an agent's name, description and system prompt, and among equals the one
 * that has been free longest. An agent that ignores its prompt is chosen only in a team that has no other kind.
 */
export function chooseByFit(
  agents: TeamAgent[],
  { ignoresPrompt, isGone }: Record<'ignoresPrompt' | 'isGone', (name: string) => boolean>,
): Chooser {
  const listening = agents.filter(({ name }) => !ignoresPrompt(name));
  const candidates = new Map((listening.length > 0 ? listening : agents).map((agent) => [agent.name, agent]));
  const profiles = new Map<string, Set<string>>();
  const profileOf = ({ name, description = '', systemPrompt = '' }: TeamAgent): Set<string> => {
    const profile = profiles.get(name) ?? stemsOf(`${name} ${description} ${systemPrompt}`);
    profiles.set(name, profile);
    return profile;
  };

  return (task, free) => {
    let wanted: Set<string> | undefined;
    let best: { name?: string; score: number } = { score: -1 };
    for (const name of free) {
      const agent = candidates.get(name);
      if (!agent || isGone(name)) continue;
      if (free.size === 1) return name;
      wanted ??= stemsOf(`${task.id} ${task.description}`);
      const profile = profileOf(agent);
      let score = 0;
      for (const stem of wanted) if (profile.has(stem)) score++;
      if (score > best.score) best = { name, score };
    }
    return best.name;
  };
}
