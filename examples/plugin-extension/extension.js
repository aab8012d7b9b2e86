const vscode = require('vscode');

exports.activate = (context) => {
  const { AgentPlugin, registerPlugin, z } = vscode.extensions.getExtension('cadre.cadre').exports;
  const timeIn = {
    name: 'time_in',
    description: 'The current time in a time zone, such as Asia/Tokyo.',
    parameters: z.object({ zone: z.string() }),
    execute: ({ zone }) => new Date().toLocaleString('en-US', { timeZone: zone, timeZoneName: 'long' }),
  };
  class Clock extends AgentPlugin {
    name = 'clock';
    environmentSection = 'Never guess the time. Call time_in.';
    getTools() {
      return [timeIn];
    }
  }
  context.subscriptions.push(registerPlugin(() => new Clock()));
};
