// The names that Warren gives a meaning to in a project's folder.

export const PROJECT_FILE = "warren.yaml";

/** The folders of YAML files that the user writes. */
export const PROJECT_FOLDERS = ["steps", "views", "macros", "tests"] as const;
