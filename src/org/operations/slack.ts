export const slackOperations = [] as const;
