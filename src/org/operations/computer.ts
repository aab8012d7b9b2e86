export const computerOperations = [] as const;
