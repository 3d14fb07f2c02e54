/** Well above real use. docs/limits.md lists them. */
export const LIMITS = {
  projectFileBytes: 2 ** 20,
  projectFiles: 2000,
  yamlNesting: 32,
  yamlAliases: 1000,
  yamlValues: 100_000,
  // With the standard tables they must fit the 63 bits that lineage keeps for a source row.
  extensionTables: 32,
  viewNesting: 16,
  expressionLength: 100_000,
  expressionNesting: 100,
  expressionParts: 20_000,
} as const;
