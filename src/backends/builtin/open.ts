import { randomUUID } from 'node:crypto';
import { ComposableAgent } from '../../builtin/composable-agent';
import { connectModel, overrideModel } from '../../builtin/models/connect';
import type { Model } from '../../builtin/models/model';
import { createPlugins } from '../../builtin/plugins/catalogue';
import type { BuiltinOptions } from '../../config/builtin';
import { withEditorServers } from '../../config/mcp';
import { unlessAborted } from '../../system/abort';
import { BackendError, type BackendContext, type Conversation } from '../contract';
import type { HostAbilities } from './abilities';
import { BuiltinConversation } from './conversation';
import { NO_MODEL } from './faults';
import { MemoryFile } from './memory-file';
import { OperationsPlugin } from './operations-plugin';

export async function openConversation(
  options: BuiltinOptions,
  abilities: HostAbilities,
  context: BackendContext,
): Promise<Conversation> {
  const definition = context.model ? overrideModel(options.model || undefined, context.model) : options.model;
  if (!definition) throw new BackendError({ kind: 'missing', message: NO_MODEL });
  const sources = {
    env: context.env,
    secret: abilities.secret?.bind(abilities),
    editorModel: abilities.editorModel?.bind(abilities),
  };
  // Asked again for each prompt, so that a new key applies at once.
  const wishes = { effort: context.reasoningEffort, contextWindow: options.contextWindow };
  const model = (): Promise<Model> => connectModel(definition, sources, wishes);
  await model();

  const earlier = context.resume && (await new MemoryFile(context.stateDir, context.resume.id).load());
  const memory = earlier ?? { id: randomUUID(), messages: [], usage: { input: 0, output: 0 } };
  const file = new MemoryFile(context.stateDir, memory.id);
  const mcp = withEditorServers(options.mcp ?? {}, context.editorServers);
  const agent = new ComposableAgent({
    ...options,
    model,
    connect: (other) => connectModel(other, sources),
    memory,
    plugins: [
      new OperationsPlugin(context.operations ?? []),
      ...createPlugins({ ...options, mcp }, abilities.plugins?.()),
    ],
    systemPrompt: context.systemPrompt,
    workplace: context,
    onMemory: (changed) => file.save(changed),
    onUpdate(update) {
      context.update(update);
      if (update.sessionUpdate !== 'usage_update' || !context.spent) return;
      const { tokens } = conversation.unreported();
      if (tokens) context.spent(tokens);
    },
    onToolOutput: (toolCallId, text) => context.toolOutput(toolCallId, text),
  });
  const conversation: BuiltinConversation = new BuiltinConversation(agent, earlier !== undefined);
  await unlessAborted(agent.initialize(), context.signal);
  if (context.signal.aborted) {
    await agent.dispose();
    context.signal.throwIfAborted();
  }
  return conversation;
}
