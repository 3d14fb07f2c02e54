/** Fewer rows than this are not worth a thread, a task or a file of their own. */
export const rowsInAFile = (): number => Number(process.env.WARREN_FILE_ROWS) || 500_000;

/** A guess, which only sets the size of the pieces of a text file. */
export const BYTES_IN_A_LINE = 128;
