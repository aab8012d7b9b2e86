import type { LanguageModelV3CallOptions, LanguageModelV3Message, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import * as vscode from 'vscode';
import { EDITOR_PROVIDER } from '../../builtin/models/connect';
import { ModelError, streamingModel, type Model } from '../../builtin/models/model';
import { isRecord } from '../../system/json';

/** How a model of the editor is named after `vscode/`. */
export function editorModelId({ vendor, id }: vscode.LanguageModelChat): string {
  return `${vendor}/${id}`;
}

/** A model that another extension offers, by `vendor/id`, or by its id or family alone. */
export async function editorModel(id: string, isWindowConnected: boolean): Promise<Model> {
  if (!isWindowConnected) {
    const message = `The model "${id}" belongs to a window that has lost its connection. Choose a model of another provider.`;
    throw new ModelError(message, { kind: 'missing' });
  }
  const all = await vscode.lm.selectChatModels();
  const chat = all.find((one) => editorModelId(one) === id) ?? all.find((one) => one.id === id || one.family === id);
  if (!chat) {
    const offered = all.length > 0 ? `It offers ${all.map(editorModelId).join(', ')}.` : 'It offers none now.';
    throw new ModelError(`VS Code has no model "${id}". ${offered}`, { kind: 'missing' });
  }
  const language = streamingModel(EDITOR_PROVIDER, id, (request) => Promise.resolve(reply(chat, request)));
  return { name: `${EDITOR_PROVIDER}/${id}`, language, contextWindow: chat.maxInputTokens || undefined };
}

async function* reply(
  chat: vscode.LanguageModelChat,
  { prompt, tools = [], abortSignal }: LanguageModelV3CallOptions,
): AsyncGenerator<LanguageModelV3StreamPart> {
  const cancellation = new vscode.CancellationTokenSource();
  const cancel = (): void => cancellation.cancel();
  abortSignal?.addEventListener('abort', cancel);
  try {
    abortSignal?.throwIfAborted();
    const options = {
      justification: "Cadre's built-in agent runs on this model.",
      tools: tools
        .filter((tool) => tool.type === 'function')
        .map(({ name, description = '', inputSchema }) => ({ name, description, inputSchema })),
    };
    const response = await chat.sendRequest(prompt.map(chatMessage), options, cancellation.token);
    let written = '';
    for await (const part of response.stream) {
      if (part instanceof vscode.LanguageModelTextPart) {
        written += part.value;
        yield { type: 'text-delta', id: '', delta: part.value };
      } else if (part instanceof vscode.LanguageModelToolCallPart) {
        const input = JSON.stringify(part.input);
        written += input;
        yield { type: 'tool-call', toolCallId: part.callId, toolName: part.name, input };
      }
    }
    // The editor reports no usage, and budgets need some. Its tokenizer gives the nearest figure.
    const sent = JSON.stringify([prompt, tools], (_, value: unknown) =>
      isRecord(value) && value.type === 'file' ? '' : value,
    );
    const [input, output] = await Promise.all([sent, written].map(async (text) => chat.countTokens(text)));
    yield {
      type: 'finish',
      finishReason: { unified: 'stop', raw: undefined },
      usage: {
        inputTokens: { total: input, noCache: input, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: output, text: output, reasoning: 0 },
      },
    };
  } finally {
    abortSignal?.removeEventListener('abort', cancel);
    cancellation.dispose();
  }
}

/** The editor's stable API has no system role, and carries tool results in user messages. */
function chatMessage(message: LanguageModelV3Message): vscode.LanguageModelChatMessage {
  if (message.role === 'system') return vscode.LanguageModelChatMessage.User(message.content);
  const parts = message.content.flatMap((part): vscode.LanguageModelInputPart[] => {
    switch (part.type) {
      case 'text':
        return [new vscode.LanguageModelTextPart(part.text)];
      case 'file':
        if (typeof part.data !== 'string') return [];
        return [vscode.LanguageModelDataPart.image(Buffer.from(part.data, 'base64'), part.mediaType)];
      case 'tool-call':
        return [
          new vscode.LanguageModelToolCallPart(part.toolCallId, part.toolName, isRecord(part.input) ? part.input : {}),
        ];
      case 'tool-result': {
        const { output } = part;
        const text = output.type === 'text' || output.type === 'error-text' ? output.value : JSON.stringify(output);
        return [new vscode.LanguageModelToolResultPart(part.toolCallId, [new vscode.LanguageModelTextPart(text)])];
      }
      default:
        return [];
    }
  });
  const { Assistant, User } = vscode.LanguageModelChatMessageRole;
  return new vscode.LanguageModelChatMessage(message.role === 'assistant' ? Assistant : User, parts);
}
