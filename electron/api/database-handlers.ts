import type { databaseContract } from "../../shared/contract/database.ts";
import type { Handlers } from "./context.ts";

export const databaseHandlers: Handlers<typeof databaseContract> = {};
