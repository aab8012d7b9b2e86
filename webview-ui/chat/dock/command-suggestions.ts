import { useEffect, useState } from 'react';
import type { SlashCommand } from '../../../src/agents/choices';
import { useChat } from '../chat-context';
import type { Suggestion } from './suggestions';

/** The agent's commands that match what follows a `/`, or else why there are none. They are asked for at each `/`. */
export function useMatchingCommands(query: string | undefined): { suggestions: Suggestion[]; remark?: string } {
  const chat = useChat();
  const [listed, setListed] = useState<SlashCommand[] | string>("Asking for the agent's commands…");
  const isWanted = query !== undefined;
  useEffect(() => {
    if (isWanted) void chat.ask('listCommands', {}).then((answer) => setListed(answer?.result ?? []));
  }, [chat, isWanted]);
  if (query === undefined) return { suggestions: [] };
  if (typeof listed === 'string') return { suggestions: [], remark: listed };
  if (listed.length === 0) return { suggestions: [], remark: 'This agent has no slash commands.' };

  const at = ({ name }: SlashCommand) => name.toLowerCase().indexOf(query.toLowerCase());
  const rank = (command: SlashCommand) => (command.name === query ? -1 : Math.min(1, at(command)));
  const matching = listed.filter((command) => at(command) >= 0);
  matching.sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
  return {
    suggestions: matching.map(({ name, description, hint }) => ({
      label: `/${name}`,
      detail: [hint, description].filter(Boolean).join(' · '),
      insertion: `/${name} `,
    })),
  };
}
