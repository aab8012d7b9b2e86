import {
  RequestError,
  type ClientApp,
  type CreateElicitationRequest,
  type CreateElicitationResponse,
} from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Decision, PermissionQuestion } from '../../permissions/action';
import { answerValue, type Field } from '../../permissions/form';
import { isSecretName } from '../../system/redact';

/** Absent from the answer: the question was withdrawn. */
type Ask = (question: PermissionQuestion, signal: AbortSignal) => Promise<Decision | undefined>;

const text = z.string().optional().catch(undefined);
const bound = z.number().optional().catch(undefined);
const titled = z
  .array(z.object({ const: z.string(), title: text, description: text }))
  .transform((all) =>
    all.map(({ const: value, title = value, description }) => ({ value, label: title, description })),
  );
const plain = z.array(z.string()).transform((all) => all.map((value) => ({ value, label: value })));
const optionsIn = z.object({ oneOf: titled.nullish(), anyOf: titled.nullish(), enum: plain.nullish() });

const property = optionsIn.extend({
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array']),
  title: text,
  description: text,
  default: answerValue.optional().catch(undefined),
  items: optionsIn.optional(),
  format: z.enum(['email', 'uri', 'date', 'date-time']).optional().catch(undefined),
  ...{ minimum: bound, maximum: bound, minLength: bound, maxLength: bound, minItems: bound, maxItems: bound },
  _meta: z.unknown().optional(),
});
const codexSecret = z.object({ codex: z.object({ isSecret: z.literal(true) }) });

const elicitation = z.discriminatedUnion('mode', [
  z.object({
    mode: z.literal('form'),
    message: z.string(),
    requestedSchema: z.object({
      properties: z.record(z.string(), property).default({}),
      required: z.array(z.string()).nullish(),
    }),
  }),
  z.object({
    mode: z.literal('url'),
    message: z.string(),
    elicitationId: z.string(),
    url: z.url({ protocol: /^https?$/ }),
  }),
]);

/** Has an agent's questions, and the pages that it wants a person to open, put to the inbox. */
export function answerElicitations(app: ClientApp, ask: Ask): ClientApp {
  const pages = new Map<string, AbortController>();

  async function answer(params: CreateElicitationRequest, signal: AbortSignal): Promise<CreateElicitationResponse> {
    const { data: request, error } = elicitation.safeParse(params);
    if (!request)
      throw RequestError.invalidParams(undefined, `Cadre cannot show that question. ${z.prettifyError(error)}`);
    const title = request.message;
    if (request.mode === 'form') {
      const { properties, required } = request.requestedSchema;
      const fields = Object.entries(properties).map(([name, each]) => fieldOf(name, each, required?.includes(name)));
      return responseTo(await ask({ title, action: { kind: 'question', fields } }, signal));
    }
    const completed = new AbortController();
    pages.set(request.elicitationId, completed);
    // As a browser reads it, so that a look-alike host name shows as what it is.
    const action = { kind: 'question', fields: new Array<Field>(), url: new URL(request.url).href } as const;
    const decision = await ask({ title, action }, AbortSignal.any([signal, completed.signal]));
    pages.delete(request.elicitationId);
    return { action: completed.signal.aborted ? 'accept' : responseTo(decision).action };
  }

  return app
    .onRequest('elicitation/create', ({ params, signal }) => answer(params, signal))
    .onNotification('elicitation/complete', ({ params }) => pages.get(params.elicitationId)?.abort());
}

function responseTo(decision: Decision | undefined): CreateElicitationResponse {
  if (!decision) return { action: 'cancel' };
  // A program that allows everything has answered nothing.
  return decision.allowed && decision.answers ? { action: 'accept', content: decision.answers } : { action: 'decline' };
}

function fieldOf(name: string, schema: z.infer<typeof property>, required = false): Field {
  const { type, title, description, format } = schema;
  const source = schema.items ?? schema;
  const options = source.oneOf ?? source.anyOf ?? source.enum ?? undefined;
  const kind = type === 'array' ? 'choices' : type !== 'string' ? type : options ? 'choice' : 'text';
  const isSecret = kind === 'text' && (isSecretName(name) || codexSecret.safeParse(schema._meta).success);
  const min = schema.minimum ?? schema.minLength ?? schema.minItems;
  const max = schema.maximum ?? schema.maxLength ?? schema.maxItems;
  const label = title || name;
  return { name, kind, label, description, required, default: schema.default, options, min, max, format, isSecret };
}
