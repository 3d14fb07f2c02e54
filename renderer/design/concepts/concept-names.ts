import { useDebouncedQuery } from "../../client/use-debounced-query.ts";
import { useHasVocabulary } from "../mapping/context.ts";

/** Looks up concept names in a call of its own, so that nothing else waits for the vocabulary to be indexed. */
export function useConceptNames(
  texts: (string | null | undefined)[],
): (id: string | null | undefined) => string | undefined {
  const isId = (text: string | null | undefined): boolean => /^[1-9]\d{0,9}$/.test(text ?? "");
  const ids = [...new Set(texts.filter(isId).map(Number))].sort().slice(0, 5000);
  const names = useDebouncedQuery(
    "nameConcepts",
    useHasVocabulary() && ids.length > 0 ? { ids } : null,
    null,
    100,
  );
  return (id) => {
    if (id === "0") return "No matching concept";
    if (!isId(id) || !names.value) return undefined;
    return names.value[Number(id)] ?? (names.loading ? undefined : "Not in the vocabulary");
  };
}
