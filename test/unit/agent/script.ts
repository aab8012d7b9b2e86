import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import { z } from 'zod';
import { ComposableAgent, type AgentOptions } from '../../../src/builtin/composable-agent';
import { AgentPlugin } from '../../../src/builtin/plugin';
import { defineTool, type Tool } from '../../../src/builtin/tool';
import { scratchDir } from '../../support/scratch';

/** Text, or native calls as `[name, arguments]`. A string stands for arguments exactly as the model wrote them. */
export type Says = string | [string, object | string][];
type Script = Says[] | ((request: LanguageModelV3CallOptions, n: number) => Says | Promise<Says>);

/** An agent on a model that follows a script, and counts four characters as a token. */
export function scripted(script: Script, options: Partial<AgentOptions> = {}) {
  const requests: LanguageModelV3CallOptions[] = [];
  const updates: SessionUpdate[] = [];
  const model: LanguageModelV3 = {
    specificationVersion: 'v3',
    provider: 'script',
    modelId: 'script',
    supportedUrls: {},
    doGenerate: () => Promise.reject(new Error('It only streams.')),
    async doStream(request) {
      const n = requests.push(request) - 1;
      const says = Array.isArray(script) ? (script[n] ?? 'Out of script.') : await script(request, n);
      const parts: LanguageModelV3StreamPart[] =
        typeof says === 'string'
          ? (says.match(/[^]{1,7}/g) ?? []).map((delta) => ({ type: 'text-delta', id: '0', delta }))
          : says.map(([toolName, input]) => ({
              type: 'tool-call',
              toolCallId: 'call_0',
              toolName,
              input: typeof input === 'string' ? input : JSON.stringify(input),
            }));
      const usage = { inputTokens: { total: tokensOf(request) }, outputTokens: { total: 10 } };
      const finish = { type: 'finish', finishReason: { unified: 'stop' }, usage };
      return { stream: ReadableStream.from([...parts, finish]) };
    },
  };
  const agent = new ComposableAgent({ model, cwd: scratchDir(), onUpdate: (one) => updates.push(one), ...options });
  const shown = (kind: string) =>
    updates.map((update) => (update.sessionUpdate === kind ? update.content.text : '')).join('');
  return {
    agent,
    model,
    requests,
    updates,
    system: (): string => requests[0].prompt[0].content,
    lastPrompt: () => JSON.stringify(requests.at(-1).prompt.slice(1)),
    answer: () => shown('agent_message_chunk'),
    thoughts: () => shown('agent_thought_chunk'),
    notices: () => updates.flatMap((update) => (update.sessionUpdate === 'notice' ? update.title : [])),
  };
}

export function tokensOf({ prompt, tools }: LanguageModelV3CallOptions): number {
  return Math.ceil(JSON.stringify([prompt, tools]).length / 4);
}

export function plugin(name: string, members: Partial<AgentPlugin> = {}, tools: Tool[] = []): AgentPlugin {
  class Scripted extends AgentPlugin {
    name = name;
    override getTools = () => tools;
  }
  return Object.assign(new Scripted(), members);
}

export function tool(name: string, execute: Tool['execute'] = () => `${name} ran`): Tool {
  return defineTool({ name, description: `The tool ${name}.`, parameters: z.looseObject({}), execute });
}
