const vscode = require('vscode');

/** Writes the names of the tools, and the result of one, to `chat-tools.json` in the folder. */
async function listEas() {
  const find = () => vscode.lm.tools.find(({ name }) => name.endsWith('list_eas'));
  while (!find()) {
    await vscode.commands.executeCommand('workbench.mcp.startServer', '*', { waitForLiveTools: true });
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  const { content } = await vscode.lm.invokeTool(find().name, { input: {}, toolInvocationToken: undefined });
  const report = { tools: vscode.lm.tools.map(({ name }) => name), result: content.map(({ value }) => value).join('') };
  const file = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'chat-tools.json');
  await vscode.workspace.fs.writeFile(file, Buffer.from(JSON.stringify(report)));
}

exports.activate = (context) => {
  context.subscriptions.push(vscode.commands.registerCommand('chatTools.listEas', listEas));
};
