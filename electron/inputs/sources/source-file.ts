export type SourceFile = {
  /** Relative to the source folder, with forward slashes, spelt as on disk. A sheet is `book.xlsx#Labs`. */
  name: string;
  path: string;
};
