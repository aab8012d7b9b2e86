import * as vscode from 'vscode';
import { EDITOR_PROVIDER, locateModel, type ModelName, type ModelSources } from '../../builtin/models/connect';
import { listModels } from '../../builtin/models/list';
import { ModelError } from '../../builtin/models/model';
import { PROVIDERS } from '../../builtin/models/providers';
import type { ModelDefinition } from '../../config/builtin';
import { messageOf } from '../../system/errors';
import { plainEnvironment } from '../../system/shell-env';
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
  await locateModel({ provider, baseURL, id: '' }, sources).catch((error: unknown) => {
    if (error instanceof ModelError && error.problem.kind === 'key') return askKey(secrets, error.problem.address);
    throw error;
  });
  const chosen = await pickId({ provider, baseURL }, sources);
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

async function pickId(where: Omit<ModelName, 'id'>, sources: ModelSources): Promise<string> {
  const items = listModels(where, sources).then(
    (ids): Item[] => [...ids.map((id) => ({ label: inert(id), id })), { label: 'Another model…', alwaysShow: true }],
    (error: unknown): Item[] => [
      { label: 'Type its id…', detail: inert(`The models could not be listed: ${messageOf(error)}`), alwaysShow: true },
    ],
  );
  const { id } = await answered(
    vscode.window.showQuickPick(items, { placeHolder: 'Which model?', ignoreFocusOut: true }),
  );
  return id ?? askLine({ prompt: "The model's id" });
}
