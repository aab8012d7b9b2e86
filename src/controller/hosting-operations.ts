export const hostingOperations = [] as const;
