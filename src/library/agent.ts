// Tools describe their parameters with zod, and an extension should not have to ship it for that.
export { z } from 'zod';

export { AgentBuilder } from '../builtin/builder';
export { ComposableAgent, type AgentOptions, type ComposableResult } from '../builtin/composable-agent';
export { AgentComposer } from '../builtin/composer';
export type { Memory } from '../builtin/memory';
export type { Message, ToolCall } from '../builtin/message';
export { AgentPlugin, type LLMRequest, type LLMResponse } from '../builtin/plugin';
export { defineTool, type Tool, type ToolContext, type ToolResult } from '../builtin/tool';
export type { Workplace } from '../builtin/workplace';

export { ComposableToolCallEngine, createComposableToolCallEngineFactory } from '../builtin/engines/composable';
export { DialectToolCallEngine } from '../builtin/engines/dialect';
export { ToolCallEngineProvider, type RoutingContext, type ToolCallEngine } from '../builtin/engines/engine';
export { NativeToolCallEngine } from '../builtin/engines/native';
export {
  CodeToolCallEngineProvider,
  GuiToolCallEngineProvider,
  McpToolCallEngineProvider,
  NativeToolCallEngineProvider,
} from '../builtin/engines/providers';

export {
  createDialectParser,
  parseCodeContent,
  parseComputerContent,
  parseMcpContent,
  type Dialect,
  type ParsedReply,
} from '../builtin/dialects/parser';

export { CODE_ENVIRONMENT, CodePlugin, codePluginBuilder } from '../builtin/plugins/code/plugin';
export type { Gesture, Operator, Screenshot } from '../builtin/plugins/gui/operator';
export { OperatorManager } from '../builtin/plugins/gui/operator-manager';
export {
  COMPUTER_USE_ENVIRONMENT,
  GuiPlugin,
  guiPluginBuilder,
  type GuiPluginOptions,
} from '../builtin/plugins/gui/plugin';
export { MCP_ENVIRONMENT, McpPlugin, mcpPluginBuilder, type McpPluginOptions } from '../builtin/plugins/mcp/plugin';
export { createOmniAgent, type OmniAgentOptions } from '../builtin/plugins/omni';
export { SnapshotPlugin } from '../builtin/plugins/snapshot';
