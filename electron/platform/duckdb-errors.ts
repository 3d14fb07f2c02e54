// DuckDB's errors have no code, so their kind is read from the start of the message.

const startsWith =
  (start: RegExp) =>
  (error: unknown): boolean =>
    error instanceof Error && start.test(error.message);

const KIND = /^\w[\w ]* Error: /;

export const isFromDuckDb = startsWith(KIND);

export const withoutKind = (message: string): string => message.replace(KIND, "");

export const failedToParse = startsWith(/^Parser Error/);

export const failedToBind = startsWith(/^Binder Error/);

/** Whether a query failed on a value in a row, rather than on its SQL or its resources. */
export const failedOnValue = startsWith(/^(Conversion|Invalid Input|Out of Range) Error/);

/** Stands for a failure on a value that the cache remembers without its message. */
export const valueFailure = (): Error => new Error("Conversion Error: a value does not convert");

/** Whether a query that parses failed on its SQL or on a value, rather than on its resources. */
export const failedOnQuery = (error: unknown): boolean =>
  failedOnValue(error) || startsWith(/^(Binder|Catalog|Not implemented) Error/)(error);

export const ranOutOfMemory = startsWith(/^Out of Memory/);

export const failedToWrite = startsWith(/^IO Error: Could not write/);

export const isInvalidInput = startsWith(/^Invalid Input Error/);

/** Whether a path that was read as Parquet holds something else, or no file. */
export const isNotParquet = startsWith(/^(Invalid( Input)? Error|IO Error: No files found)/);
