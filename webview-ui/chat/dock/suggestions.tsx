import type { ReactNode } from 'react';
import { Icon } from '../../shared/icon';

export const SUGGESTIONS_ID = 'suggestions';

export interface Suggestion {
  icon?: string;
  label: string;
  detail: string;
  /** Takes the place of the `@word` or `/word` at the caret. */
  insertion: string;
  /** A file to attach. */
  path?: string;
}

interface Props {
  name: string;
  suggestions: Suggestion[];
  active: number;
  onPick: (suggestion: Suggestion) => void;
}

function scrollIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

export function Suggestions({ name, suggestions, active, onPick }: Props): ReactNode {
  return (
    // A press must not take the focus from the prompt box.
    <ul
      id={SUGGESTIONS_ID}
      className="suggestions"
      role="listbox"
      aria-label={name}
      onMouseDown={(event) => event.preventDefault()}
    >
      {suggestions.map((suggestion, index) => (
        <li
          key={index}
          id={`${SUGGESTIONS_ID}-${index}`}
          ref={index === active ? scrollIntoView : undefined}
          role="option"
          aria-selected={index === active}
          title={suggestion.detail}
          onClick={() => onPick(suggestion)}
        >
          {suggestion.icon && <Icon name={suggestion.icon} />}
          <span>{suggestion.label}</span>
          <span className="ellipsis small">{suggestion.detail}</span>
        </li>
      ))}
    </ul>
  );
}
