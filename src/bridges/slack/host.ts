// A window loads this file as it activates, so it imports no other code.
import type { Host } from '../../controller/host';

export const SLACK_SECRETS = 'slack:';

/** Each folder has its own, since a Slack app can serve only one. */
export function slackSecretName(folder: string): string {
  return SLACK_SECRETS + folder;
}

/** Gives a host its Slack bridge. */
export function withSlack(host: Host): Host {
  return {
    ...host,
    bridge: async (client, folder) => new (await import('./bridge')).SlackBridge(client, folder, host, process.env),
  };
}
