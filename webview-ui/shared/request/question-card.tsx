import { useId, useState, type ReactNode } from 'react';
import type { Action } from '../../../src/permissions/action';
import type { Answers, AnswerValue, Field } from '../../../src/permissions/form';
import { ConsentButtons } from '../consent-buttons';
import { Icon } from '../icon';
import { revealHidden } from './hidden';
import type { PermissionCardProps } from './permission-card';

type Props = Omit<PermissionCardProps, 'onOpenDiff'> & { action: Action & { kind: 'question' } };

const YES_OR_NO = [
  { value: 'true', label: 'Yes', description: undefined },
  { value: 'false', label: 'No', description: undefined },
];

/** An agent's own question: a form, or a page to open. */
export function QuestionCard({ question, action: { fields, url }, gone, children, onAnswer }: Props): ReactNode {
  const { id, asker, title } = question;
  const [answering, setAnswering] = useState(false);
  const [answers, setAnswers] = useState<Answers>(() =>
    Object.fromEntries(fields.flatMap((field) => (field.default === undefined ? [] : [[field.name, field.default]]))),
  );
  const isFilled = ({ name }: Field) => String(answers[name] ?? '') !== '';
  const isComplete =
    fields.length === 0 || (fields.some(isFilled) && fields.every((each) => !each.required || isFilled(each)));

  const reply = async (answer: 'once' | 'deny') => {
    setAnswering(true);
    if (!(await onAnswer({ id, answer, ...(answer === 'once' && { answers }) }))) setAnswering(false);
  };

  return (
    <section
      className={gone ? 'card request gone' : 'card request attention attention-warning'}
      role="group"
      aria-label={`${gone ? 'Ended question' : 'Question'} from ${asker.title}`}
    >
      <div className="card-head">
        <Icon name="question" tone="warning" />
        <span>
          {children} {asker.backendLabel && <span className="dim">({asker.backendLabel}) </span>}
          asks: <span className="asked">{revealHidden(title)}</span>
        </span>
      </div>
      {url !== undefined && (
        <a className="page" href={url}>
          {url}
        </a>
      )}
      {fields.map((field) => (
        <FormField
          key={field.name}
          field={field}
          value={answers[field.name]}
          disabled={gone || answering}
          onChange={(value) => setAnswers({ ...answers, [field.name]: value })}
          onEnter={() => isComplete && void reply('once')}
        />
      ))}
      <ConsentButtons>
        <button className="primary" disabled={answering || !isComplete} onClick={() => void reply('once')}>
          {fields.length > 0 ? 'Answer' : 'Continue'}
        </button>
        <button className="secondary" disabled={answering} onClick={() => void reply('deny')}>
          Decline
        </button>
        {gone && <span className="outcome">No longer waiting</span>}
      </ConsentButtons>
    </section>
  );
}

interface FieldProps {
  field: Field;
  value: AnswerValue | undefined;
  disabled: boolean;
  onChange: (value: AnswerValue) => void;
  onEnter: () => void;
}

function FormField({ field, value = '', disabled, onChange, onEnter }: FieldProps): ReactNode {
  const { kind, label, description, required, isSecret } = field;
  const group = useId();
  const caption = (
    <>
      <strong>{label}</strong>{' '}
      <span className="dim">{[description, required && '(required)'].filter(Boolean).join(' ')}</span>
    </>
  );
  const options = kind === 'boolean' ? YES_OR_NO : field.options;
  if (!options) {
    return (
      <label className="field">
        <span>{caption}</span>
        <input
          type={isSecret ? 'password' : 'text'}
          inputMode={kind === 'text' ? undefined : 'decimal'}
          disabled={disabled}
          value={String(value)}
          onChange={({ target }) => onChange(target.value)}
          onKeyDown={({ key, repeat, nativeEvent }) =>
            key === 'Enter' && !repeat && !nativeEvent.isComposing && onEnter()
          }
        />
      </label>
    );
  }
  const chosen = value === '' ? [] : [value].flat().map(String);
  const toggled = (option: string) =>
    chosen.includes(option) ? chosen.filter((each) => each !== option) : [...chosen, option];
  return (
    <fieldset className="field" disabled={disabled}>
      <legend>{caption}</legend>
      {options.map((option) => (
        <label key={option.value}>
          <input
            type={kind === 'choices' ? 'checkbox' : 'radio'}
            name={group}
            checked={chosen.includes(option.value)}
            onChange={() => onChange(kind === 'choices' ? toggled(option.value) : option.value)}
          />
          <span>
            {option.label} <span className="dim">{option.description}</span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}
