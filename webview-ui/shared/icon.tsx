import type { ReactNode } from 'react';
import type { Tone } from './wording/agents';

/** With a `label` the icon is read out; without, it is decoration. */
export function Icon({ name, tone, label }: { name: string; tone?: Tone; label?: string }): ReactNode {
  const classes = ['codicon', `codicon-${name}`, name === 'loading' && 'codicon-modifier-spin', tone && `tone-${tone}`];
  const meaning = label ? { role: 'img', 'aria-label': label, title: label } : { 'aria-hidden': true };
  return <span className={classes.filter(Boolean).join(' ')} {...meaning} />;
}

interface IconButtonProps {
  icon: string;
  label: string;
  onClick: () => void;
  className?: string;
  disabled?: boolean;
}

export function IconButton({ icon, label, className = 'quiet', ...rest }: IconButtonProps): ReactNode {
  return (
    <button className={`icon-button ${className}`} aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
