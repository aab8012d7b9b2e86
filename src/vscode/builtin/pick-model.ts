import * as vscode from 'vscode';
import { EDITOR_PROVIDER } from '../../builtin/models/connect';
import { listModels } from '../../builtin/models/list';
import { ModelError } from '../../builtin/models/model';
import { PROVIDERS } from '../../builtin/models/providers';
import type { ModelDefinition } from '../../config/builtin';
import { messageOf } from '../../system/errors';
import { networkFailureOf } from '../../system/network-failure';
import { plainEnvironment } from '../../system/shell-env';
import { during } from '../progress';
import { answered, askLine } from '../questions';
import { inert } from '../wording';
import { editorModelId } from './editor-model';
import { askAddress, askKey } from './keys';

type Item = vscode.QuickPickItem & { provider?: string; id?: string };

/** Asks for a provider, for its address and key if it needs them, and for one of its models. */
export async function pickModel(secrets: vscode.SecretStorage): Promise<ModelDefinition> {
  const options = { placeHolder: 'Which model does the built-in agent use?', matchOnDescription: true };
  const { provider = '', id } = await answered(vscode.window.showQuickPick(providerItems(), options));
  if (id !== undefined) return `${provider}/${id}`;

  const baseURL = PROVIDERS.get(provider)?.baseURL ? undefined : await askAddress('http://127.0.0.1:8080/v1');
  const sources = { env: plainEnvironment(process.env), secret: async (name: string) => secrets.get(name) };
  // Many servers list their models to anyone and want a key only for a prompt, so the user has to say.
  if (baseURL !== undefined) await askKey(secrets, baseURL, 'keep');
  const list = async () => during('Listing the models', () => listModels({ provider, baseURL }, sources));
  const ids = await list().catch(async (error: unknown) => {
    if (!(error instanceof ModelError) || error.problem.kind !== 'key') return whyUnlisted(error);
    await askKey(secrets, error.problem.address, 'keep');
    return list().catch(whyUnlisted);
  });
  const chosen = await pickId(ids);
  return baseURL === undefined ? `${provider}/${chosen}` : { provider, id: chosen, baseURL };
}

async function providerItems(): Promise<Item[]> {
  const heading = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });
  const editor = (await vscode.lm.selectChatModels()).map((chat) => ({
    label: inert(chat.name),
    description: inert(chat.vendor),
    provider: EDITOR_PROVIDER,
    id: editorModelId(chat),
  }));
  const providers = [...PROVIDERS]
    .filter(([provider]) => provider !== 'openai-responses')
    .map(([provider, { label, baseURL }]) => ({
      label: `${label}…`,
      description: baseURL ? new URL(baseURL).host : 'llama.cpp, vLLM, LM Studio',
      provider,
    }));
  return [heading('In VS Code'), ...editor, heading('Providers'), ...providers];
}

function whyUnlisted(error: unknown): string {
  const cause = networkFailureOf(error);
  return cause
    ? `The server could not be reached, because ${cause}.`
    : `The models could not be listed: ${messageOf(error)}`;
}

/** `ids` may be the reason why there is no list. */
async function pickId(ids: string[] | string): Promise<string> {
  const items: Item[] =
    typeof ids === 'string'
      ? [{ label: 'Type its id…', detail: inert(ids), alwaysShow: true }]
      : [...ids.map((id) => ({ label: inert(id), id })), { label: 'Another model…', alwaysShow: true }];
  const { id } = await answered(
    vscode.window.showQuickPick(items, { placeHolder: 'Which model?', ignoreFocusOut: true }),
  );
  return id ?? askLine({ prompt: "The model's id" });
}
