/** What to tell a person of a failure. */
export const explain = (error: unknown): string => (error instanceof Error ? error.message : String(error));
