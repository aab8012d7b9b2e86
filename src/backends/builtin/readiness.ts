import { connectModel, EDITOR_PROVIDER, locateModel, modelLabel, parseModel } from '../../builtin/models/connect';
import { ModelError } from '../../builtin/models/model';
import type { ModelDefinition } from '../../config/builtin';
import { withTimeout } from '../../system/abort';
import { messageOf } from '../../system/errors';
import { networkFailureOf } from '../../system/network-failure';
import { causeAndFix, type Inquiry, type Readiness } from '../readiness';
import { NO_MODEL } from './faults';

const ANSWER_MS = 8000;

/** Whether the built-in agent has a model and its key. `setting` is where the model is named. */
export async function modelReadiness(
  definition: ModelDefinition | undefined,
  inquiry: Inquiry,
  setting: string,
): Promise<Readiness> {
  if (!definition) return { state: 'missing', ...causeAndFix(NO_MODEL, { setting }) };
  try {
    return await tryModel(definition, inquiry, setting);
  } catch (error) {
    return error instanceof ModelError && error.problem.kind === 'key'
      ? { state: 'sign-in', ...causeAndFix(error.message, { keyAddress: error.problem.address }) }
      : { state: 'missing', ...causeAndFix(messageOf(error), { setting }) };
  }
}

async function tryModel(definition: ModelDefinition, inquiry: Inquiry, setting: string): Promise<Readiness> {
  const { abilities, context, ask } = inquiry;
  const [name, label] = [parseModel(definition), modelLabel(definition)];
  const sources = {
    env: context.env,
    secret: abilities?.secret?.bind(abilities),
    editorModel: abilities?.editorModel?.bind(abilities),
  };
  if (name.provider === EDITOR_PROVIDER) {
    await connectModel(definition, sources);
    return { state: 'ready', detail: `Uses the editor's model ${label}.` };
  }
  const { provider, baseURL, apiKey } = await locateModel(name, sources);
  const address = new URL(baseURL).origin;
  const uses = `Uses ${label} at ${address}`;
  if (!ask) return { state: 'ready', detail: `${uses}, which was not asked.` };

  // Listing the models costs nothing.
  const status = await fetch(`${baseURL}/models`, {
    headers: apiKey ? (provider.headers?.(apiKey) ?? { authorization: `Bearer ${apiKey}` }) : {},
    redirect: 'manual',
    signal: withTimeout(context.signal, ANSWER_MS),
  }).then(
    async (response) => (await response.body?.cancel(), response.status),
    (error: unknown) => networkFailureOf(error) ?? messageOf(error).replace(/\.$/, ''),
  );
  if (typeof status === 'string') {
    const text = `Start that server, check your network, or correct the setting ${setting}.`;
    return { state: 'missing', detail: `${uses}, which does not answer: ${status}.`, fix: { text, setting } };
  }
  if (status === 401) {
    const variable = name.apiKeyEnv ?? provider.keyVariables?.[0] ?? 'a variable that "apiKeyEnv" names';
    const fix = {
      text: `Put a valid key in ${variable}, or run "Cadre: Set API Key" in VS Code.`,
      keyAddress: address,
    };
    return { state: 'sign-in', detail: `${uses}, which ${apiKey ? 'refuses the key' : 'wants a key'}.`, fix };
  }
  const untested = `It lists no models (${status}), so only a prompt will show whether it lets you in.`;
  return { state: 'ready', detail: status === 200 ? `${uses}, which answers.` : `${uses}. ${untested}` };
}
