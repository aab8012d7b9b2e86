/** Among a window's secrets, this and a GitHub's address name the token of the editor's account there. */
export const ACCOUNT_SECRETS = 'github-account ';
