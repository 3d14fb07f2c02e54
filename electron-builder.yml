# `npm run package` makes this platform's installers in release/. See docs/desktop.md.
appId: app.warren.desktop
productName: Warren
artifactName: ${productName}-${version}-${os}-${arch}.${ext}
directories:
  output: release
  buildResources: resources/icons
icon: resources/icons/icon.png
# No update feed: the app makes no network requests.
publish: null

files:
  - dist/desktop/**
  - dist/renderer/**
  # The Node that the CLI falls back on. Electron has its own.
  - "!**/node_modules/node-{linux,darwin,bin-darwin,win}-*{,/**}"
  # What would only serve to compile the driver, and its binaries for other systems.
  - "!**/node_modules/better-sqlite3/{deps,src}{,/**}"
  - "!**/node_modules/node-addon-api{,/**}"
  - "!**/node_modules/better-sqlite3/prebuilds/!(${platform}-*)"

# Both drivers ship Node-API binaries, which suit Electron as they are.
npmRebuild: false
asar: true
# Whole, because duckdb.node loads the library beside it.
asarUnpack:
  - "**/node_modules/better-sqlite3/**"
  - "**/node_modules/@duckdb/**"
  - "**/node_modules/odbc/**"
# DuckDB cannot read inside the asar. electron/platform/resources.ts looks here.
extraResources:
  - from: resources
    to: .

electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  grantFileProtocolExtraPrivileges: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  # Flipping a fuse breaks the ad hoc signature, without which Apple silicon runs nothing.
  resetAdHocDarwinSignature: true

# No target names an architecture: only this machine's DuckDB is installed, so each is built on its own.
win:
  target: nsis
nsis:
  oneClick: false
  allowToChangeInstallationDirectory: true
mac:
  target: [dmg, zip]
  category: public.app-category.medical
  hardenedRuntime: true
  darkModeSupport: true
linux:
  target: [AppImage, tar.gz]
  executableName: warren-desktop
  # Unless given a list, the AppImage's menu entry passes --no-sandbox on every system.
  executableArgs: []
  syncDesktopName: true
  category: Science
  synopsis: Health data to an OMOP CDM, offline
