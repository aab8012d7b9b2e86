// Tools describe their parameters with zod, and an extension should not have to ship it for that.
export { z } from 'zod';

export { AgentBuilder } from '../agent/builder';
export { ComposableAgent, type AgentOptions, type ComposableResult } from '../agent/composable-agent';
export { AgentComposer } from '../agent/composer';
export type { Memory } from '../agent/memory';
export type { Message, ToolCall } from '../agent/message';
export { AgentPlugin, type LLMRequest, type LLMResponse } from '../agent/plugin';
export { defineTool, type Tool, type ToolContext, type ToolResult } from '../agent/tool';
export type { Workplace } from '../agent/workplace';

export { ComposableToolCallEngine, createComposableToolCallEngineFactory } from '../agent/engines/composable';
export { DialectToolCallEngine } from '../agent/engines/dialect';
export { ToolCallEngineProvider, type RoutingContext, type ToolCallEngine } from '../agent/engines/engine';
export { NativeToolCallEngine } from '../agent/engines/native';
export {
  CodeToolCallEngineProvider,
  GuiToolCallEngineProvider,
  McpToolCallEngineProvider,
  NativeToolCallEngineProvider,
} from '../agent/engines/providers';

export {
  createDialectParser,
  parseCodeContent,
  parseComputerContent,
  parseMcpContent,
  type Dialect,
  type ParsedReply,
} from '../agent/dialects/parser';

export { CODE_ENVIRONMENT, CodePlugin, codePluginBuilder } from '../plugins/code/plugin';
export type { Gesture, Operator, Screenshot } from '../plugins/gui/operator';
export { OperatorManager } from '../plugins/gui/operator-manager';
export { COMPUTER_USE_ENVIRONMENT, GuiPlugin, guiPluginBuilder, type GuiPluginOptions } from '../plugins/gui/plugin';
export { MCP_ENVIRONMENT, McpPlugin, mcpPluginBuilder, type McpPluginOptions } from '../plugins/mcp/plugin';
export { createOmniAgent, type OmniAgentOptions } from '../plugins/omni';
export { SnapshotPlugin } from '../plugins/snapshot';
