/**
 * This prefix and a GitHub's address make the name of the window's secret that holds the editor's token for that
 * GitHub.
 */
export const ACCOUNT_SECRETS = 'github-account ';
