import manifest from '../../../media/slack-manifest.json';
import { explain, isBadToken, openSlack, type Failure, type SlackAccess } from './api';

export const MANIFEST = JSON.stringify(manifest, null, 2);

/** Slack's page for a new app, with the manifest filled in. */
export const NEW_APP_URL = `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(manifest))}`;

export const WHERE_TO_FIND = {
  bot: 'Install the app to your workspace under "OAuth & Permissions", and copy its Bot User OAuth Token.',
  app: 'Under "Basic Information", generate an App-Level Token with the scope connections:write.',
  users: 'In Slack, open a profile and choose "Copy member ID" from its ⋮ menu.',
};

/** Asks Slack whether the tokens work. Gives the name of their workspace, or else what is wrong. */
export async function checkAccess(access: SlackAccess): Promise<{ team: string } | { problem: string }> {
  const problem = (failure: Failure, which: 'bot' | 'app') => ({
    problem: isBadToken(failure)
      ? `Slack refused the ${which} token (${failure.error}). ${WHERE_TO_FIND[which]}`
      : `Slack could not be asked. ${explain(failure, which)}`,
  });
  const api = await openSlack(access);
  const identity = await api.identify();
  if (!identity.ok) return problem(identity, 'bot');
  const app = await api.checkAppToken();
  return app.ok ? { team: identity.team } : problem(app, 'app');
}
