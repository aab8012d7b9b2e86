// Any ACP agent from a program. After `npm run build`:
//   node examples/library/acp.mjs "Explain this project" gemini --acp
//   node examples/library/acp.mjs "Explain this project" npx -y @agentclientprotocol/claude-agent-acp
import { createAcpBackend } from 'cadre/acp';

const [prompt, command, ...args] = process.argv.slice(2);
if (!command) {
  console.error('Usage: node acp.mjs PROMPT COMMAND [ARGUMENT]...');
  process.exit(2);
}

// Of what the agent asks about, only reading is allowed.
const agent = createAcpBackend({ command, args, permission: ({ kind }) => kind === 'read' });
try {
  for await (const { type, data } of agent.stream(prompt)) {
    if (type === 'text') process.stdout.write(data);
    if (type !== 'done') continue;
    console.error(
      `\n${data.error ?? `${data.toolCalls.length} tool calls, ${data.tokenUsage.input_tokens} tokens in`}`,
    );
    process.exitCode = data.success ? 0 : 1;
  }
} finally {
  await agent.dispose();
}
