const vscode = require('vscode');

const PARROT = {
  id: 'parrot',
  name: 'Parrot',
  family: 'parrot',
  version: '1',
  maxInputTokens: 50_000,
  maxOutputTokens: 1000,
  capabilities: { toolCalling: true },
};

/** Runs one command if it is offered the tool, and then repeats the result. */
async function provideLanguageModelChatResponse(_model, messages, { tools }, progress) {
  const result = messages.at(-1).content.find((part) => part instanceof vscode.LanguageModelToolResultPart);
  if (result) {
    progress.report(new vscode.LanguageModelTextPart(`The parrot heard: ${result.content[0].value}`));
  } else if (tools.some(({ name, inputSchema }) => name === 'execute_bash' && inputSchema.properties.command)) {
    progress.report(new vscode.LanguageModelToolCallPart('1', 'execute_bash', { command: 'echo $((6 * 7)) crackers' }));
  }
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.lm.registerLanguageModelChatProvider('aviary', {
      provideLanguageModelChatInformation: () => [PARROT],
      provideLanguageModelChatResponse,
      provideTokenCount: async (_model, text) => Math.ceil(JSON.stringify(text).length / 4),
    }),
  );
};
