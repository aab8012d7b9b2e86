import type { ElicitationPropertySchema } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Action } from '../../permissions/action';
import { answerValue, type Answers, type Field } from '../../permissions/form';
import type { Channel } from './channel';

const accepted = z.object({ action: z.literal('accept'), content: z.record(z.string(), answerValue).nullish() });

/** Puts an agent's question to the editor. Absent if the person declines, or the editor cannot ask. */
export async function askEditor(
  { editor, id: sessionId, canAsk }: Channel,
  { id, message, action }: { id: string; message: string; action: Action & { kind: 'question' } },
  cancellationSignal: AbortSignal,
): Promise<Answers | undefined> {
  const { fields, url } = action;
  if (!canAsk?.[url === undefined ? 'form' : 'url']) return undefined;
  const requestedSchema = {
    type: 'object' as const,
    properties: Object.fromEntries(fields.map((field) => [field.name, propertyOf(field)])),
    required: fields.filter(({ required }) => required).map(({ name }) => name),
  };
  const what = url === undefined ? { mode: 'form', requestedSchema } : { mode: 'url', url, elicitationId: id };
  const response = await editor
    .request('elicitation/create', { sessionId, toolCallId: id, message, ...what }, { cancellationSignal })
    .catch(() => undefined);
  const { data } = accepted.safeParse(response);
  return data && (data.content ?? {});
}

function propertyOf(field: Field): ElicitationPropertySchema {
  const { kind, label: title, description, min, max, format } = field;
  const common = { title, description, default: field.default };
  const options = field.options?.map(({ value, label, description }) => ({ const: value, title: label, description }));
  switch (kind) {
    case 'text':
      return { ...common, type: 'string', minLength: min, maxLength: max, format };
    case 'choice':
      return { ...common, type: 'string', oneOf: options };
    case 'choices':
      return { ...common, type: 'array', items: { anyOf: options }, minItems: min, maxItems: max };
    default:
      return { ...common, type: kind, minimum: min, maximum: max };
  }
}
