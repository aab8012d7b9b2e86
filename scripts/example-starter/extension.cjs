// Cadre starts nothing when a folder opens, so `npm start` loads this beside it to press "Run" once.
const fs = require('node:fs');
const vscode = require('vscode');

exports.activate = async () => {
  const [{ uri }] = vscode.workspace.workspaceFolders;
  const request = vscode.Uri.joinPath(uri, '.git', 'run-the-example').fsPath;
  if (!fs.existsSync(request)) return;
  fs.rmSync(request);
  await vscode.commands.executeCommand('workbench.view.extension.cadre');
  await vscode.commands.executeCommand('cadre.runTeam', vscode.Uri.joinPath(uri, '.cadre', 'teams', 'keyless.yaml'));
};
