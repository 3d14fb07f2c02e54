/** The only two IPC channels: the contract's calls go up one, and its events come down the other. */
export const CALL_CHANNEL = "warren:call";
export const EVENT_CHANNEL = "warren:event";
