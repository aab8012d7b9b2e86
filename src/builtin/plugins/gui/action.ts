import type { z } from 'zod';
import { defineTool, type Tool } from '../../tool';
import type { Stage, Step, StepOptions } from './stage';

interface Action<Input> extends StepOptions {
  name: string;
  aliases?: string[];
  description: string;
  parameters: z.ZodType<Input> & { shape: object };
  title(input: Input): string;
  /** Text that it resolves to leads the result. */
  run(input: Input, step: Step): Promise<unknown>;
}

/** What models of different training call each parameter. */
const SPELLINGS: Partial<Record<string, string[]>> = {
  point: ['start_box', 'start_point', 'position', 'coordinate', 'box'],
  start_point: ['start_box', 'start_coordinate', 'start', 'point'],
  end_point: ['end_box', 'end_coordinate', 'end', 'coordinate'],
  content: ['text', 'url'],
  key: ['hotkey', 'keys', 'content'],
  time: ['duration'],
  element: ['index', 'selector'],
};

/** A tool whose calls are actions on the screen, which a `Stage` carries out. */
export function action<Input>(stage: Stage, definition: Action<Input>): Tool {
  const { name, aliases, description, parameters } = definition;
  return defineTool<Input>({
    name,
    aliases,
    description,
    parameters,
    adapt: (given, calledAs) => respelled(given, Object.keys(parameters.shape), calledAs),
    card: (input) => ({ title: definition.title(input), kind: 'other' }),
    execute: (input, { signal }) => stage.take(signal, definition, (step) => definition.run(input, step)),
  });
}

function respelled(given: Record<string, unknown>, keys: string[], calledAs: string): Record<string, unknown> {
  const implied: Record<string, unknown> = {
    ...(calledAs === 'middle_click' && { button: 'middle' }),
    ...('x' in given && 'y' in given && { point: [given.x, given.y] }),
  };
  const entries = keys.map((key): [string, unknown] => {
    const value =
      [key, ...(SPELLINGS[key] ?? [])].map((each) => given[each]).find((each) => each != null) ?? implied[key];
    // Models write an empty box for no point.
    if (key === 'point' && value === '') return [key, undefined];
    return [key, Array.isArray(value) ? value.join(' ') : value];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
