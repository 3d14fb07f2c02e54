import { contextBridge, ipcRenderer } from "electron";
import type { Bridge } from "../../../shared/contract/contract.ts";
import type { AppEvent } from "../../../shared/contract/events.ts";
import { CALL_CHANNEL, EVENT_CHANNEL } from "./channels.ts";

const bridge: Bridge = {
  call: (method, input) => ipcRenderer.invoke(CALL_CHANNEL, method, input),
  subscribe(listener) {
    // The IPC event stays here: its `sender` is ipcRenderer itself.
    const forward = (_: unknown, event: AppEvent): void => listener(event);
    ipcRenderer.on(EVENT_CHANNEL, forward);
    return () => void ipcRenderer.removeListener(EVENT_CHANNEL, forward);
  },
};

contextBridge.exposeInMainWorld("warren", bridge);
