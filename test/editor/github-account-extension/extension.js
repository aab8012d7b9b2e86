const vscode = require('vscode');

exports.activate = (context) => {
  const changed = new vscode.EventEmitter();
  const sessions = [];
  const provider = {
    onDidChangeSessions: changed.event,
    getSessions: async () => sessions,
    async createSession(scopes) {
      const session = { id: '1', accessToken: process.env.TEST_ACCOUNT, account: { id: 'dev', label: 'dev' }, scopes };
      sessions.push(session);
      changed.fire({ added: [session] });
      return session;
    },
    removeSession: async () => void sessions.pop(),
  };
  context.subscriptions.push(
    vscode.authentication.registerAuthenticationProvider('github-enterprise', 'Test GitHub', provider),
  );
};
