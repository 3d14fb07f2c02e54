import { join } from "node:path";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  root: join(import.meta.dirname, "renderer"),
  base: "./",
  publicDir: false,
  plugins: [react()],
  logLevel: "warn",
  build: {
    outDir: join(import.meta.dirname, "dist/renderer"),
    emptyOutDir: true,
    // The first releases with light-dark(), which the themes are written in.
    target: ["chrome123", "firefox120", "safari17.5"],
    reportCompressedSize: false,
    // Read from the local disk, where size matters less than on a network.
    chunkSizeWarningLimit: 1000,
  },
});
