import type { ElicitationPropertySchema } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Action } from '../../permissions/action';
import { answerValue, checkAnswers, type Answers, type Field } from '../../permissions/form';
import { messageOf } from '../../system/errors';
import type { Channel } from './channel';

const DECLINED = { answer: 'deny' } as const;
const accepted = z.object({ action: z.literal('accept'), content: z.record(z.string(), answerValue).nullish() });

/** Puts an agent's question to the editor. One that it cannot show is declined. */
export async function askEditor(
  { editor, id: sessionId, canAsk, log }: Channel,
  { id, message, action }: { id: string; message: string; action: Action & { kind: 'question' } },
  cancellationSignal: AbortSignal,
): Promise<{ answer: 'once' | 'deny'; answers?: Answers }> {
  const { fields, url } = action;
  if (!canAsk?.[url === undefined ? 'form' : 'url']) return DECLINED;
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
  try {
    return data ? { answer: 'once', answers: checkAnswers(fields, data.content ?? {}) } : DECLINED;
  } catch (error) {
    // The inbox would refuse invalid answers, and the agent would then wait for ever.
    log(`The editor's answer was not passed on: ${messageOf(error)}`);
    return DECLINED;
  }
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
